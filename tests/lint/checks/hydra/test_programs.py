"""How Hydra programs are recognised, and when the rules cannot tell."""

import os

import pytest

from transpile.lint.registry import all_rules

MARK = '@hydra.main(config_path="conf", config_name="fit", version_base=None)'
CONFIG = "run:\n  max_steps: 1\n  seed: 0\n  name: a\n  log_every: 1\n"
READS = "config.run.max_steps, config.run.seed, config.run['name'], config.run.log_every"
UNKNOWN_KEY = ["error unknown-key"]


def program(mark=MARK, head="import hydra", body=READS, start="main()"):
    return f"{head}\n{mark}\ndef main(config):\n    {body}\n{start}\n"


@pytest.fixture(autouse=True)
def project(checkout):
    checkout.write({"fit.py": program(), "conf/fit.yaml": CONFIG})


@pytest.mark.parametrize(
    "source",
    [
        program('@start("conf", "fit")', "from hydra import main as start"),
        program(
            '@hydra_runner(config_path="conf", config_name="fit")',
            "from nemo.core.config import hydra_runner",
        ),
        program("", start='hydra.main(config_path="conf", config_name="fit")(main)()'),
        program(start="def cli():\n    main()\nif __name__ == '__main__':\n    cli()"),
        program(MARK.replace('"conf"', "CONF"), "import hydra\nfrom lib.paths import CONF"),
        program(MARK.replace('"conf"', 'os.path.join(".", "conf")'), "import hydra, os"),
        program(MARK.replace('"conf"', '"pkg://conf"')),
        "from lib.entry import main\nmain()",
        "from lib import entry\nentry.main()",
    ],
)
def test_the_config_is_found(source, checkout):
    paths = "from pathlib import Path\nCONF = str(Path(__file__).resolve().parent.parent / 'conf')"
    entry = program(MARK.replace('"conf"', '"../conf"'), start="")
    checkout.write({"fit.py": source, "lib/entry.py": entry, "lib/paths.py": paths})
    assert checkout.kinds("python fit.py run.seed=1 run.epochs=2") == UNKNOWN_KEY


@pytest.mark.parametrize("start", ["python -m fit", "uv run --isolated -m fit", "torchrun fit.py"])
def test_ways_to_start_it(start, checkout):
    assert checkout.kinds(f"{start} run.epochs=2") == UNKNOWN_KEY


@pytest.mark.parametrize(
    "files",
    [
        {"fit.py": "from omegaconf import OmegaConf\nOmegaConf.from_cli()"},
        {"fit.py": "import argparse\nargparse.ArgumentParser().parse_known_args()"},
        {
            "fit.py": program('@hydra_runner("conf", "fit")', "from own import hydra_runner"),
            "own.py": "def hydra_runner(path, name): ...",
        },
    ],
)
def test_other_parsers_of_dotted_keys_get_no_error(files, checkout):
    checkout.write(files)
    assert checkout.kinds("python fit.py run.max_step=2 run.epochs=1") == []


def test_the_source_settles_whether_hydra_parses_a_value(checkout):
    assert checkout.kinds("python absent.py run.name=a,b") == ["warning comma-is-a-sweep"]
    assert checkout.kinds("python fit.py run.name=a,b") == ["error comma-is-a-sweep"]
    checkout.write({"fit.py": "from omegaconf import OmegaConf\nOmegaConf.from_cli()"})
    assert checkout.kinds("python fit.py +run.name=a,b") == []


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ({"conf/fit.yaml": f"defaults: [installed]\n{CONFIG}"}, ""),
        ({"conf/fit.yaml": f"defaults: [fit]\n{CONFIG}"}, ""),
        ({"conf/fit.yaml": f"defaults: [base]\n{CONFIG}", "conf/base.yaml": "a: b: c"}, ""),
        ({"conf/fit.yaml": f"defaults: [base]\n{CONFIG}", "conf/base.yaml": "&a {a: *a}"}, ""),
        ({"conf/model/a.yaml": "a: 1"}, "+model=$MODEL"),
        ({"fit.py": program(head="import hydra, sys\nsys.argv.append('+run.epochs=1')")}, ""),
        ({"store.py": "ConfigStore.instance().store(name=name(), node=Fit)"}, ""),
        ({"hydra_plugins/paths.py": "class Paths(SearchPathPlugin): ..."}, ""),
        ({"conf/fit.yaml": f"defaults: [{{hydra/job_logging: none}}]\n{CONFIG}"}, ""),
        ({}, "$(cat overrides.txt)"),
        ({}, "--config-name $1"),
    ],
)
def test_with_a_part_unread_only_misspellings_are_reported(files, more, checkout):
    checkout.write(files)
    script = f"python fit.py {more} run.epochs=2 run.max_step=2 +run.seed=1"
    ((rule, severity, finding),) = checkout.findings(script)
    assert (rule, severity) == ("unknown-key", "warning")
    assert "`run.max_steps` (conf/fit.yaml:" in finding.advice


def test_what_the_caller_adds_is_taken_to_be_empty(checkout):
    assert checkout.kinds('python fit.py run.epochs=2 "$@"') == UNKNOWN_KEY
    checkout.write({"conf/fit.yaml": f"defaults: [{{experiment: null}}]\n{CONFIG}"})
    assert checkout.kinds('python fit.py run.epochs=2 "$@"') == ["warning unknown-key"]


@pytest.mark.parametrize("key", ["run.max_step", "runs.max_steps", "max_steps", "run.a.max_steps"])
def test_the_advice_names_the_key_and_its_line(key, checkout):
    ((_, _, finding),) = checkout.findings(f"KEYS='{key}=2'\npython fit.py $KEYS")
    assert finding.span.line == 1
    assert "`run.max_steps` (conf/fit.yaml:2)" in finding.advice


def test_a_config_that_the_script_writes_is_not_missing(checkout):
    start = "python fit.py --config-name today"
    assert checkout.kinds(start) == ["error missing-config"]
    assert checkout.kinds(f"sed s/1/2/ conf/fit.yaml > conf/today.yaml\n{start}") == []


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({}, True),
        ({"lib.py": "from tools import dump_tokens\ntools.dump_tokens()"}, True),
        ({"lib.py": "config.get('dump_tokens')"}, False),
        ({"lib.py": "def fit(dump_tokens=False): ..."}, False),
        ({"lib.py": "Trainer(**config.run)"}, False),
        ({"conf/other.yaml": "a: ${run.dump_tokens}"}, False),
        ({"conf/fit.yaml": f"{CONFIG}  _target_: lightning.Trainer"}, False),
        ({"fit.py": program(body="library.fit(config)")}, False),
    ],
)
def test_what_counts_as_reading_a_key(files, is_reported, checkout):
    checkout.write(files)
    found = checkout.kinds("python fit.py +run.dump_tokens=true")
    assert found == ["warning unread-key"] * is_reported


def test_a_key_that_the_target_dataclass_lacks(checkout):
    fields = "from dataclasses import dataclass\n@dataclass\nclass Run:\n  seed: int\n  epochs: int"
    checkout.write({"lib.py": fields, "conf/fit.yaml": "run: {_target_: lib.Run, seed: 1}"})
    assert checkout.kinds("python fit.py +run.epochs=1") == []
    assert checkout.kinds("python fit.py +run.name=a") == ["warning unknown-field"]


def test_constraints_use_the_defaults_of_the_config(checkout):
    config = """
        trainer: {nnodes: 1, n_gpus_per_node: 8}
        actor_rollout_ref:
          rollout: {tensor_model_parallel_size: 2}
    """
    checkout.write({"verl/trainer/main_ppo.py": program(), "verl/trainer/conf/fit.yaml": config})
    check = all_rules()["verl-rollout-tp-exceeds-gpus"].check
    start = "python -m verl.trainer.main_ppo trainer.n_gpus_per_node="
    assert list(check(checkout.context(f"{start}2"))) == []
    (finding,) = check(checkout.context(f"{start}1"))
    assert "rollout groups of 2" in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {"fit.py": "def main(:"},
        {"fit.py": program(MARK.replace('"conf"', "A"), "import hydra\nA = B / B\nB = A / A")},
        {"fit.py": program('@hydra.main(config_path="conf/fit.yaml")')},
        {"fit.py": program(MARK.replace("version_base=None", "strict=False"))},
        {"fit.py": "from fit import main\nmain()"},
        {"conf/fit.yaml": "defaults: [fit, fit, fit, fit]"},
        {"conf/fit.yaml": "defaults: 3"},
        {"conf/fit.yaml": 'defaults: ["", "a\\0", {"": ""}, {a: {b: c}}]'},
        {"conf/fit.yaml": f"# @package {'a.' * 200}b\ndefaults: [fit]"},
        {"conf/fit.yaml": "- a"},
        {"conf/fit.yaml": "{a: " * 5000},
    ],
)
def test_broken_files_and_old_forms_give_no_finding(files, checkout):
    checkout.write(files)
    os.mkfifo(checkout.top / "pipe.py")
    assert checkout.kinds(f"python fit.py run.epochs=2 +{'a.' * 2000}b=1") == []


def test_a_key_that_is_also_given_rightly_is_to_be_deleted(checkout):
    [(_, _, finding)] = checkout.findings("python fit.py max_steps=2 run.max_steps=2")
    assert finding.advice.startswith("delete this override")


@pytest.mark.parametrize(
    ("reading", "key"),
    [
        ('config.get("warm_steps")', "warm_steps"),
        ("config.run.warm_steps", "run.warm_steps"),
        ('getattr(config.run, "warm_steps", 0)', "run.warm_steps"),
    ],
)
def test_a_near_miss_of_a_key_that_only_the_code_has(reading, key, checkout):
    checkout.write({"fit.py": program(body=reading)})
    assert checkout.kinds(f"python fit.py +{key}=1") == []
    ((rule, _, finding),) = checkout.findings(f"python fit.py +{key.replace('steps', 'stpes')}=1")
    assert (rule, finding.advice) == ("unread-key", "did you mean `warm_steps` (fit.py:4)?")


def test_an_option_in_the_manner_of_argparse(checkout):
    assert checkout.kinds("python fit.py --seed 1") == ["error stray-argument"]
    assert checkout.kinds("python fit.py --multi --cfg job") == []
    checkout.write({"fit.py": program(head="import hydra, sys\nsys.argv.remove('--seed')")})
    assert checkout.kinds("python fit.py --seed") == []
