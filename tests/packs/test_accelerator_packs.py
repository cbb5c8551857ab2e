import pytest

from transpile.packs import RuleError, load_rules
from transpile.packs.values import allocator_items, value_problem


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('uses = ["ncl"]', "accelerator.x.uses"),
        ("variables.A = { range = [2, 1] }", "accelerator.x.variables.A.range"),
        ('variables.A = { concpt = "a" }', "accelerator.x.variables.A.concpt"),
        ('variables."A B" = {}', "accelerator.x.variables.A B"),
        ("leaving = { a = 1 }", "accelerator.x.leaving.a"),
    ],
)
def test_errors_name_file_and_key(tmp_path, line, key):
    (tmp_path / "x.toml").write_text(f"format = 1\n[accelerator.x]\n{line}\n")
    with pytest.raises(RuleError) as caught:
        load_rules([tmp_path])
    assert "x.toml" in str(caught.value)
    assert f"{key}:" in str(caught.value)


def test_queries():
    known = load_rules().accelerators
    readers = {one.id for one in known.all.values() if one.reads("NCCL_DEBUG")}
    assert readers == {"cuda", "rocm", "dtk", "corex"}
    assert not any(one.reads("MASTER_ADDR") for one in known.all.values())
    assert "HCCL_CONNECT_TIMEOUT" in known.known_names
    assert known.deprecated["NCCL_BLOCKING_WAIT"] == "TORCH_NCCL_BLOCKING_WAIT"
    ascend = known.all["ascend"]
    assert "multiple of 4" in value_problem("41", ascend.variables["HCCL_RDMA_TC"], ascend)
    assert value_problem("TRUE", ascend.variables["HCCL_DETERMINISTIC"], ascend) is None
    assert allocator_items("a:[256:1,>:8],b:2") == {"a": "[256:1,>:8]", "b": "2"}
