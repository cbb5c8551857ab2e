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
