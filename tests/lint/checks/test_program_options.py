"""How sure the rules on a program's options are, what they advise, and when they stay quiet."""

import pytest

from transpile import api

PARSER = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--num-layers", type=int)
parser.add_argument("--max-length", type=int)
parser.add_argument("--api-key", choices=["none"])
parser.add_argument("--resume", action="store_true")
parser.add_argument("--local_rank")
"""
STRICT = PARSER + "parser.parse_args()\n"
LENIENT = PARSER + "args, _ = parser.parse_known_args()\n"
INCOMPLETE = PARSER + "import absent\nabsent.add_options(parser)\nparser.parse_args()\n"
TRAINER = """\
from dataclasses import dataclass
import transformers

@dataclass
class Arguments(transformers.TrainingArguments):
    cache_dir: str = ""

transformers.HfArgumentParser(Arguments).parse_args_into_dataclasses()
"""


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, program=STRICT, files=(), select=("default",)):
        for name, text in {"run.sh": command, "train.py": program, **dict(files)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        [result] = api.lint("run.sh", select=select)
        return result.reports

    return run


def summary(reports):
    return [(one.rule, one.severity) for one in reports]


def test_only_the_branch_that_adds_an_option_is_its_condition(lint):
    [report] = lint(
        ': ${DEPTH:=}\n[ "$1" = x ] && A+=" --num-layers 2"\n'
        '[ -n "$DEPTH" ] && A+=" --depth $DEPTH"\npython train.py $A'
    )
    assert report.when == ("$DEPTH is not empty",)


def test_the_nearest_name_comes_with_its_place(lint):
    [report] = lint('OPTIONS="--layers 2"\npython train.py $OPTIONS')
    assert (report.severity, report.place.line) == ("error", 1)
    assert "--num-layers (train.py:3)" in report.advice


@pytest.mark.parametrize("program", [LENIENT, INCOMPLETE], ids=["lenient", "incomplete"])
@pytest.mark.parametrize(
    ("flag", "near"),
    [
        ("--num_layers", True),
        ("-num-layers", True),
        ("--max-lenght", True),
        ("--layers-num", False),
        ("--num-layers-x", False),
        ("--min-length", False),
    ],
)
def test_without_certainty_only_near_misses_count(lint, program, flag, near):
    found = summary(lint(f"python train.py {flag} 2", program))
    assert found == [("unknown-option", "warning")] * near


def test_an_option_of_a_sourced_file_is_reported_where_it_is_used(lint):
    files = {"common.sh": 'OPTIONS="--layers 2"'}
    [report] = lint(". ./common.sh\npython train.py $OPTIONS", files=files)
    assert (report.place.line, report.labels[0].path) == (2, "common.sh")


def test_many_unknown_options_are_one_finding(lint):
    found = lint("python train.py --aa 1 --bb 2 --cc --dd --ee --ff")
    assert summary(found) == [("unknown-option", "warning")]


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("python train.py --resume \\ \n  --num-layers 2", "space-after-backslash"),
        ("python train.py --resume \\ # on\n  --num-layers 2", "comment-after-backslash"),
        ("LAYERS=2\npython train.py --num-layers LAYERS", "missing-dollar"),
        ("python train.py --num-layers = 2", "stray-argument"),
        ("python train.py --num-layers 2 \u2013resume", "unicode-dash"),
    ],
)
def test_a_fault_of_the_text_is_reported_once(lint, command, rule):
    assert [one.rule for one in lint(command)] == [rule]


def test_an_ignored_false_turns_a_switch_on(lint):
    found = lint("python train.py --resume False", LENIENT)
    assert summary(found) == [("stray-argument", "warning")]


def test_a_secret_value_is_not_quoted(lint):
    [report] = lint("python train.py --api-key hunter2hunter2", select=["programs"])
    assert "hunter2" not in report.message + report.advice


def test_a_table_gives_warnings_that_name_its_releases(lint):
    [report] = lint("python train.py --cache_dir c --learning_rat3 1 --bf16 True", TRAINER)
    assert report.severity == "warning" and "transformers 4." in report.message


@pytest.mark.parametrize(
    ("requirement", "flag", "expected"),
    [
        ("transformers>=4.52", "--evaluation_strategy", ["warning"]),
        ("transformers==4.37.2", "--evaluation_strategy", []),
        ("transformers[torch] == 4.37.2", "--eval_strategy", ["warning"]),
        ("transformers==4.41.0", "--eval_strategy", []),
        ("sentence-transformers==4.0", "--evaluation_strategy", ["hint"]),
    ],
)
def test_requirements_say_which_release_counts(lint, requirement, flag, expected):
    files = {"requirements.txt": requirement}
    found = lint(f"python train.py {flag} steps", TRAINER, files, ["programs"])
    assert [one.severity for one in found] == expected


def test_a_console_script_leads_to_the_module_of_its_first_word(lint):
    files = {
        "pyproject.toml": '[project.scripts]\nswift = "tool.main:main"',
        "tool/main.py": 'ROUTES = {"sft": "tool.sft"}\ndef main(): ...',
        "tool/sft.py": STRICT,
    }
    [report] = lint("swift sft --num-layers 2 --model m", files=files)
    assert report.message == "swift sft has no option --model"


def test_the_new_spelling_of_local_rank_counts_with_a_recent_torch(lint):
    command, select = "python -m torch.distributed.launch train.py", ["programs"]
    assert summary(lint(command, select=select)) == [("local-rank-not-accepted", "hint")]
    found = lint(command, files={"requirements.txt": "torch>=2.1"}, select=select)
    assert summary(found) == [("local-rank-not-accepted", "warning")]


def test_a_word_behind_a_switch_that_is_named_like_a_credential_is_masked(lint):
    program = STRICT.replace("--resume", "--hub-token")
    [report] = lint("python train.py --hub-token madeup", program, select=("stray-argument",))
    assert report.message == "train.py has no use for the word `***`"
    assert report.advice == "--hub-token (train.py:6) takes no value"


@pytest.mark.parametrize("start", ["fit", "uv run fit", "srun fit"])
def test_a_command_that_the_repository_installs(start, lint):
    files = {"pyproject.toml": '[project.scripts]\nfit = "train:main"'}
    program = PARSER + "def main():\n    parser.parse_args()"
    [report] = lint(f"{start} --num_layers 2", program, files)
    assert report.message == "fit has no option --num_layers"


@pytest.mark.parametrize(
    "adding", ["append('libs/a')", "insert(0, os.path.join(os.path.dirname(__file__), 'libs/a'))"]
)
def test_a_parser_in_a_folder_that_the_program_adds_to_its_path(adding, lint):
    program = f"import os, sys\nsys.path.{adding}\nfrom flags import parser\nparser.parse_args()"
    [report] = lint("python train.py --depth 2", program, {"libs/a/flags.py": PARSER})
    assert (report.rule, report.severity) == ("unknown-option", "error")


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ("cp /new/fit.py train.py", 0),
        ("sed -i s/num-layers/depth/ ./train.py", 0),
        ("cat /new/fit.py > train.py", 0),
        ("cp train.py /backup/train.py", 1),
    ],
)
def test_a_program_that_the_script_rewrites_is_not_read(before, count, lint):
    assert len(lint(f"{before}\npython train.py --depth 2")) == count


def test_a_subcommand_that_the_program_lacks(lint):
    program = PARSER + "parser.add_subparsers().add_parser('score')\nparser.parse_args()"
    [report] = lint("python train.py scroe --split test", program)
    assert (report.rule, report.advice) == ("bad-option-value", "the nearest is score")
    assert not lint('python train.py "$1" --split test', program)
