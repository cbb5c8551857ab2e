"""A port may differ in what its account lists, and in nothing else."""

import pytest

from transpile.verify.port_comparison import ListedChanges
from transpile.verify.results import Verdict
from transpile.verify.verification import verify

ORIGINAL = "export A_OLD=1 SEED=1\ntorchrun --nproc_per_node 2 train.py --lr 1 --steps 9\n"
PORTED = "export A_NEW=1 SEED=1\nmpirun -np 2 python -u train.py --lr 1 --steps 9\n"
LISTED = ListedChanges("A_OLD A_NEW torchrun mpirun", changes_launcher=True)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", Verdict.SAME),
        ("SEED=1", "SEED=2", Verdict.DIFFERS),
        (" --steps 9", "", Verdict.DIFFERS),
        ("train.py", "other.py", Verdict.DIFFERS),
        ("--steps 9", "--steps 9 || true", Verdict.DIFFERS),
    ],
)
def test_only_listed_changes_pass(tmp_path, old, new, verdict):
    (tmp_path / "job.sh").write_text(ORIGINAL)
    ported = PORTED.replace(old, new)
    found = verify(
        tmp_path / "job.sh", tmp_path / "out/job.sh", converted_text=ported, listed=LISTED
    )
    assert found.verdict is verdict


@pytest.mark.parametrize(("old", "new"), [(" --steps 9", ""), ("--lr 1", "--lr 2")])
def test_arguments_on_the_edited_line_may_not_differ(tmp_path, old, new):
    (tmp_path / "job.sh").write_text(ORIGINAL)
    listed = ListedChanges(ORIGINAL + PORTED, changes_launcher=True)
    ported = PORTED.replace(old, new)
    found = verify(
        tmp_path / "job.sh", tmp_path / "out/job.sh", converted_text=ported, listed=listed
    )
    assert found.verdict is Verdict.DIFFERS
