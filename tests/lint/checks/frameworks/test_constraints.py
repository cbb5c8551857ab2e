"""Framework constraints: a user's own, a pack's mistakes, and how sure a finding is."""

import pytest

from transpile.lint.context import LintContext
from transpile.lint.registry import all_rules
from transpile.model.interpret.analysis import analyze
from transpile.packs import RuleError, load_rules
from transpile.packs.frameworks import Framework
from transpile.syntax.parser import parse
from transpile.syntax.source import Source

PACK = """format = 1
[framework.site]
programs = ["site.py"]
quantities.shards = { option = "--shards", default = 1 }
[framework.site.constraints.even]
require = '%s'
message = "{shards} shards for {world} processes"
"""
BATCH = "torchrun --nproc_per_node 8 t.py --context-parallel-size 1 --micro-batch-size 4"


def lint(rule, text, packs=(), path=None):
    job = analyze(parse(Source("job.sh", text, path)))
    return list(all_rules()[rule].check(LintContext(job, load_rules(packs))))


def test_built_in_constraints_compile_and_name_their_rules():
    frameworks = load_rules().of_type(Framework)
    named = {check.constraint.rule for one in frameworks for check in one.compiled.checks}
    assert named == {id for id, rule in all_rules().items() if rule.group == "frameworks"}


def test_a_pack_adds_a_constraint(tmp_path):
    (tmp_path / "site.toml").write_text(PACK % "shards % world == 0")
    (found,) = lint("framework-constraint", "mpirun -np 4 python site.py --shards 6", [tmp_path])
    assert (found.message, found.span.text) == ("6 shards for 4 processes", "--shards 6")


@pytest.mark.parametrize("text", ["shard > 1", "shards >", "shards.real", 'open("x")', "2 ** 9"])
def test_a_bad_expression_names_file_and_key(tmp_path, text):
    (tmp_path / "site.toml").write_text(PACK % text)
    with pytest.raises(RuleError, match=r"site\.toml.*framework\.site\.constraints\.even\.require"):
        load_rules([tmp_path])


def test_labels_show_where_each_number_is_set():
    (found,) = lint("global-batch-not-divisible", f"g=100\n{BATCH} --global-batch-size $g")
    assert found.message == "global batch 100 is not a multiple of micro batch 4 x data parallel 8"
    assert found.severity == "error"
    assert {label.span.text for label in found.labels} == {"100", "4", "8", "1"}


@pytest.mark.parametrize(
    ("before", "after", "severities"),
    [
        ("g=100", '"$@"', ["warning"]),
        ("g=${G:-100}", "", ["warning"]),
        ("h=${G:-50}; g=$((h * 2))", "", ["warning"]),
        ('g=128; [ "$1" = odd ] && g=100', "", ["warning"]),
        ("source sizes.sh; g=100", '"${MODEL_ARGS[@]}"', []),
        ("g=$1", "", []),
    ],
)
def test_doubt_lowers_the_severity(before, after, severities):
    text = f"{before}\n{BATCH} --global-batch-size $g {after}"
    assert [one.severity for one in lint("global-batch-not-divisible", text)] == severities


def test_a_configuration_beside_the_script_is_read(tmp_path):
    (tmp_path / "ds.json").write_text('{"zero_optimization": {"stage": 4}}')
    text = "deepspeed t.py --deepspeed ds.json"
    (found,) = lint("framework-constraint", text, path=tmp_path / "job.sh")
    assert found.message.startswith("there is no ZeRO stage 4")


@pytest.mark.parametrize(("start", "count"), [("", 0), ("# ", 1)])
def test_a_comment_is_no_mention(start, count):
    launch = "mpirun -np 2 torchrun --nproc_per_node 2 t.py --deepspeed ds.json"
    text = f"{start}unset OMPI_COMM_WORLD_LOCAL_RANK\n{launch}\n"
    assert len(lint("framework-under-wrong-launcher", text)) == count


MEGATRON = "torchrun --nproc_per_node 8 pretrain_x.py --num-layers 8 --micro-batch-size 1"
TRAINER = "torchrun --nproc_per_node 2 t.py --per_device_train_batch_size 2"
BEST = f"{TRAINER} --load_best_model_at_end"
TP, PP = "--tensor-model-parallel-size", "--pipeline-model-parallel-size"
TWO = "CUDA_VISIBLE_DEVICES=0,1"
SPLIT = """'{"train_batch_size": 2, "sequence_parallel_size": %s}'"""
PPO = """python -m verl.trainer.main_ppo data.max_prompt_length=4 data.max_response_length=6 \\
    actor_rollout_ref.actor.use_dynamic_bsz=True"""


@pytest.mark.parametrize(
    ("text", "bad", "good", "severity"),
    [
        (MEGATRON + " --train-iters 9 --lr-warmup-iters %s", 9, 8, "error"),
        (f"{MEGATRON} {TP} 4 --ffn-hidden-size %s", 10, 12, "error"),
        (f"{MEGATRON} {PP} 4 --decoder-last-pipeline-num-layers %s", 1, 2, "error"),
        (MEGATRON + " --save out --%s-interval 5", "log", "persistent-save", "warning"),
        (BEST + " --save_strategy epoch --eval_strategy %s", "steps", "epoch", "error"),
        (BEST + " --save_strategy %s", "epoch", "no", "warning"),
        (BEST + " --eval_strategy steps --eval_steps 300 %s", "", "--save_step 600", "warning"),
        (TRAINER + " --num_generations 8 --gradient_accumulation_steps %s", 1, 2, "error"),
        (TRAINER + """ --deepspeed '{"fp16": {"enabled": true}}' --%s""", "bf16", "fp16", "error"),
        (TRAINER + """ --deepspeed '{"gradient_clipping": %s}'""", 4, '"auto"', "warning"),
        ("torchrun --nproc_per_node 8 t.py --deepspeed_config " + SPLIT, 2, 4, "error"),
        (PPO + " actor_rollout_ref.rollout.max_model_len=%s", 9, 10, "warning"),
        ("torchrun --nproc_per_node 2 t.py --sp_size %s", 4, 2, "warning"),
        (TWO + " vllm serve m -tp 2 -pp %s", 2, 1, "error"),
        (TWO + " vllm serve m -tp 4 %s", "", "--distributed-executor-backend ray", "error"),
        (TWO + " python -m sglang.launch_server --tp 4 --nnodes %s", 1, 2, "error"),
        (TWO + " NPROC_PER_NODE=%s swift sft", 4, 2, "error"),
    ],
)
def test_a_start_up_check(text, bad, good, severity):
    def severities(value):
        rules = (id for id, rule in all_rules().items() if rule.group == "frameworks")
        found = (one.severity for id in rules for one in lint(id, text % value))
        return [one for one in found if one != "hint"]

    assert (severities(bad), severities(good)) == ([severity], [])


@pytest.mark.parametrize(("nodes", "severity"), [("${N:-1}", "hint"), ("${N:-3}", "warning")])
def test_one_node_by_default_is_left_to_the_caller(nodes, severity):
    text = f"torchrun --nnodes {nodes} --nproc_per_node 8 t.py --tensor-model-parallel-size 16"
    assert [one.severity for one in lint("world-size-not-divisible", text)] == [severity]


@pytest.mark.parametrize(("test", "severity"), [('[ "$2" ]', "hint"), ("true", "warning")])
def test_options_that_the_caller_chooses_between(test, severity):
    text = f'a=; [ "$1" ] && a+=" --fp16"; {test} && a+=" --bf16"; python t.py $a'
    assert [one.severity for one in lint("exclusive-options", text)] == [severity]


def test_an_option_behind_a_cut_is_not_missing():
    text = f"{MEGATRON} --save out\n  --save-interval 5"
    assert lint("missing-needed-option", text) == []


@pytest.mark.parametrize(
    ("more", "severities"),
    [("", ["warning"]), ("--use-z-loss", ["hint"]), ("--save_interval 5", [])],
)
def test_a_fork_that_is_out_of_sight_may_do_without_an_option(more, severities):
    found = lint("missing-needed-option", f"{MEGATRON} --save out {more}")
    assert [one.severity for one in found] == severities


@pytest.mark.parametrize(
    ("declared", "severities"),
    [("'--save-interval'", ["error"]), ("'--save-interval', default=5", []), ("'--other'", [])],
)
def test_the_source_of_a_fork_says_whether_an_option_is_needed(tmp_path, declared, severities):
    head = "import argparse\np = argparse.ArgumentParser()\n"
    (tmp_path / "pretrain_x.py").write_text(f"{head}p.add_argument({declared})\np.parse_args()")
    found = lint("missing-needed-option", f"{MEGATRON} --save out", path=tmp_path / "job.sh")
    assert [one.severity for one in found] == severities
