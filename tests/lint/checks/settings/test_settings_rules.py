"""Which text a launch's settings have, where findings stand, and how the files' counts are used."""

import os

import pytest

from transpile.lint.context import LintContext
from transpile.lint.registry import all_rules
from transpile.model.interpret.analysis import analyze
from transpile.model.launch.launches import launches
from transpile.packs import load_rules
from transpile.syntax.parser import parse
from transpile.syntax.source import Source

TYPO = '{"zero_optimization": {"stgae": 2}}'
TRAIN = "deepspeed t.py --deepspeed_config ds.json"
ACCELERATE = "distributed_type: MULTI_GPU\nnum_machines: 1\nnum_processes: 6\n"


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rule, text, files=None, packs=()):
        for name, content in (files or {}).items():
            (tmp_path / name).write_text(content)
        job = analyze(parse(Source("job.sh", text, tmp_path / "job.sh")))
        return list(all_rules()[rule].check(LintContext(job, load_rules(packs))))

    return run


def test_a_finding_stands_on_the_name_and_gives_the_line_of_the_file(lint):
    (found,) = lint("unknown-settings-key", TRAIN, {"ds.json": f"\n{TYPO}"})
    assert (found.span.text, found.severity) == ("ds.json", "error")
    assert found.message.startswith("ds.json:2: `stgae`") and "`stage`" in found.advice


@pytest.mark.parametrize(
    ("writing", "line"),
    [
        (f"cat <<EOF >./ds.json\n\n{TYPO}\nEOF", 3),
        (f"cat >ds.json <<-EOF\n\t\n\t{TYPO}\n\tEOF", 3),
        (f"cat <<'EOF' | tee ds.json\n{TYPO}\nEOF", 2),
        (f"tee ds.json >/dev/null <<<'{TYPO}'", 1),
        (f"echo '{TYPO[:22]}' >ds.json\necho '{TYPO[22:]}' >>ds.json\ncat ds.json", 2),
        (f"{{ echo '{TYPO[:22]}'\necho '{TYPO[22:]}'; }} >ds.json", 2),
        ('echo "{\n' + TYPO[1:].replace('"', '\\"') + '" >ds.json', 2),
        (f"echo '{{}}' >ds.json\necho '{TYPO}' >ds.json", 2),
    ],
)
def test_what_the_script_writes_replaces_the_file(lint, writing, line):
    (found,) = lint("unknown-settings-key", f"{writing}\n{TRAIN}", {"ds.json": "{}"})
    assert found.span.line == line


@pytest.mark.parametrize(
    "writing",
    [
        "sed s/A/B/ template >ds.json",
        "sed -i s/stgae/stage/ ds.json",
        "cp other.json ds.json",
        "python make.py --out ds.json",
        "python make.py --out=ds.json",
        "envsubst <template | tee ds.json",
    ],
)
def test_other_writers_make_the_content_unknown(lint, writing):
    assert lint("unknown-settings-key", f"{writing}\n{TRAIN}", {"ds.json": TYPO}) == []


def test_a_conditional_write_gives_a_warning(lint):
    (found,) = lint("unknown-settings-key", f"[ -f ds.json ] || echo '{TYPO}' >ds.json\n{TRAIN}")
    assert found.severity == "warning" and "ds.json is not a file" in found.message


def test_a_key_in_the_wrong_section(lint):
    (found,) = lint("unknown-settings-key", TRAIN, {"ds.json": '{"offload_param": {}}'})
    assert (found.severity, found.advice) == ("warning", "move it into `zero_optimization`")


@pytest.mark.parametrize(
    ("command", "severities"),
    [
        ('ray job submit --runtime-env-json="{"env_vars": {}}" -- python t.py', ["error"]),
        ('ray job submit --runtime-env-json \'{"env_vars": {"A": 1}}\' -- python t.py', ["error"]),
        ("python t.py --gradient_checkpointing_kwargs '{\"use_reentrant\": False}'", ["error"]),
        ("swift sft --gradient_checkpointing_kwargs '{\"use_reentrant\": False}'", []),
        ('python t.py --sizes \'{"a": 1 "b": 2}\'', ["warning"]),
        ("python t.py --sizes '{\"a\": (1, 2)}' --layout '{a: 1}' 'sizes={\"a\": 1'", []),
        ('deepspeed t.py --deepspeed_config \'{"a": 1, "a": 2}\'', ["warning"]),
        ("scontrol show hostnames >hosts\ndeepspeed --hostfile hosts t.py", ["error"]),
        ("scontrol show hostnames >hosts\nmpirun --hostfile hosts python t.py", []),
    ],
)
def test_each_reader_parses_in_its_own_way(lint, command, severities):
    assert [one.severity for one in lint("malformed-settings", command)] == severities


def test_settings_may_name_further_settings(lint):
    files = {"ds.json": TYPO, "recipe.yaml": "output_dir: out\ndeepspeed: ds.json\n"}
    (found,) = lint("unknown-settings-key", "llamafactory-cli train recipe.yaml", files)
    assert found.span.text == "recipe.yaml" and found.message.startswith("ds.json:1:")


def test_a_pipe_is_not_read(lint, tmp_path):
    os.mkfifo(tmp_path / "ds.json")
    assert lint("malformed-settings", TRAIN) == []


@pytest.mark.parametrize(
    ("before", "options", "content", "count"),
    [
        ("CUDA_VISIBLE_DEVICES=0,1", "", ACCELERATE, 1),
        ("", "", f"{ACCELERATE}gpu_ids: 0,1\n", 1),
        ("CUDA_VISIBLE_DEVICES=0,1", "--num_processes 2", ACCELERATE, 0),
        ("CUDA_VISIBLE_DEVICES=0,1", "", ACCELERATE.replace("MULTI_GPU", "'NO'"), 0),
    ],
)
def test_topology_rules_see_the_counts_of_a_file(lint, before, options, content, count):
    text = f"{before} accelerate launch --config_file a.yaml {options} t.py"
    found = lint("nproc-exceeds-visible-devices", text, {"a.yaml": content})
    assert ["a.yaml:2,3" in one.message for one in found] == [True] * count


def test_mpirun_has_the_slots_of_its_host_file(lint):
    text = "mpirun -np 8 --hostfile hosts python t.py"
    assert lint("mpirun-exceeds-slots", text, {"hosts": "a slots=2\nb slots=4\n"})


def test_what_conversion_sees_does_not_depend_on_the_file(tmp_path):
    (tmp_path / "a.yaml").write_text(ACCELERATE)
    text = "accelerate launch --config_file a.yaml t.py"
    job = analyze(parse(Source("job.sh", text, tmp_path / "job.sh")))
    assert launches(job)[0].topology.world_size is None


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 1), ("--num_generations 6", 0), ("--gradient-accumulation-steps 2", 0)],
)
def test_options_override_a_recipe(lint, options, count):
    recipe = "per_device_train_batch_size: 1\ngradient_accumulation_steps: 1\nnum_generations: 4\n"
    text = f"accelerate launch --config_file a.yaml grpo.py --config r.yaml {options}"
    found = lint("global-batch-not-divisible", text, {"a.yaml": ACCELERATE, "r.yaml": recipe})
    assert ["a.yaml:2,3 and r.yaml:1,2,3" in one.message for one in found] == [True] * count


def test_a_framework_pack_may_name_a_configuration(lint, tmp_path):
    pack = """format = 1
    [framework.site]
    programs = ["site.py"]
    config = ["--plan"]
    quantities.size = { key = "shard.size" }
    constraints.small = { require = "size < 5", message = "size {size}" }
    """
    files = {"site.toml": pack, "p.json": '{"shard": {"size": 7}}'}
    text = "python site.py --plan p.json"
    (found,) = lint("framework-constraint", text, files, [tmp_path / "site.toml"])
    assert found.message == "size 7; see p.json:1"


def test_an_empty_file_is_left_to_its_user(lint):
    text = "deepspeed t.py --output_dir out --deepspeed ds.json"
    assert lint("malformed-settings", text, {"ds.json": ""}) == []


def test_a_file_of_another_kind_gives_only_a_few_findings(lint):
    files = {"a.yaml": "".join(f"key{number}: 1\n" for number in range(500))}
    found = lint("unknown-settings-key", "accelerate launch --config_file a.yaml t.py", files)
    assert len(found) == 5


def test_a_recipe_turns_on_both_precisions(lint):
    files = {"a.yaml": "stage: sft\nfp16: true\nbf16: true\n"}
    (found,) = lint("exclusive-options", "llamafactory-cli train a.yaml", files)
    assert "exclude each other" in found.message


def test_the_trainer_is_known_without_its_batch_size(lint):
    files = {"ds.json": '{"bf16": {"enabled": true}}'}
    start = "deepspeed t.py --deepspeed ds.json --output_dir out"
    (found,) = lint("settings-disagree", f"{start} --fp16", files)
    assert "turns bf16 on" in found.message
    assert lint("settings-disagree", f"{start} --bf16", files) == []
