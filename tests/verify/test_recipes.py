"""A recipe may differ from its script in the order of options and the place of #SBATCH lines."""

import pytest

from transpile.verify.results import Verdict
from transpile.verify.verification import verify

pytestmark = pytest.mark.usefixtures("sandboxed")
CHOOSE = '[ "$1 $2" = "small --" ] || exit 2\nshift 2\n'


def aspects(tmp_path, script, launcher):
    (tmp_path / "small.sh").write_text(script)
    (tmp_path / "all.sh").write_text(launcher)
    result = verify(tmp_path / "small.sh", tmp_path / "all.sh", recipe="small")
    assert result.verdict is not Verdict.NOT_VERIFIED, result.reason
    return {one.aspect for one in result.differences}


@pytest.mark.parametrize(
    "script, launcher",
    [
        ('python a.py --x 1 2 --y --z=3 "$@"', 'python a.py --z=3 --y --x 1 2 "$@"'),
        ("python -m a b.c=1 +d=2 '~e'", "python -m a '~e' +d=2 b.c=1"),
        ("torchrun --b 1 --a 2 a.py --d -1 --c c.py", "torchrun --a 2 --b 1 a.py --c c.py --d -1"),
        ("python a.py --x 1 --y --x 2", "python a.py --y --x 1 --x 2"),
        (
            "srun bash -c 'python a.py --y 1 --x 2; ls'",
            "srun bash -c 'python a.py --x 2 --y 1; ls'",
        ),
        ("C='a.py --y 1 --x 2' go", "C='a.py --x 2 --y 1' go"),
        ("echo 'a.py\n--y 1\n--x 2'; echo end; go", "echo a.py --x 2 --y 1; echo end; go"),
        ("echo a.py --y 1 --x 2 > log; go", "echo a.py --x 2 --y 1 > log; go"),
    ],
)
def test_another_order_of_options_is_the_same(tmp_path, script, launcher):
    assert aspects(tmp_path, script, CHOOSE + launcher) == set()


@pytest.mark.parametrize(
    "script, launcher, aspect",
    [
        ("python a.py --x 1 --y 2", "python a.py --x 2 --y 1", "argv"),
        ("python a.py --x 1 --x 2", "python a.py --x 2 --x 1", "argv"),
        ("python a.py --a-b 1 --a_b 2", "python a.py --a_b 2 --a-b 1", "argv"),
        ("python a.py --x --no-x", "python a.py --no-x --x", "argv"),
        ("python a.py x=1 ++x=2", "python a.py ++x=2 x=1", "argv"),
        ("python a.py one two --x", "python a.py two one --x", "argv"),
        ("torchrun --x 1 a.py --y 2", "torchrun --y 2 --x 1 a.py", "argv"),
        ("srun --x 1 torchrun --y 2 a.py", "srun --y 2 --x 1 torchrun a.py", "argv"),
        ("go -e a=1 -e b=2", "go -e b=2 -e a=1", "argv"),
        ("ssh h 'a --x 1; b --y 2'", "ssh h 'a --y 2 --x 1; b'", "argv"),
        ("C='a.py --x 1 --y 2' go", "C='a.py --x 2 --y 1' go", "environment"),
        ("echo a.py --x 1 --y 2; go", "echo a.py --x 2 --y 1; go", "stdout"),
        ("echo one; echo two; go", "echo two; echo one; go", "stdout"),
    ],
)
def test_any_other_change_differs(tmp_path, script, launcher, aspect):
    assert aspects(tmp_path, script, CHOOSE + launcher) == {aspect}


@pytest.mark.parametrize(
    "submitted, expected",
    [
        ("--nodes=2 --site-flag=a", set()),
        ("--site-flag a -N2", set()),
        ("--nodes=4 --site-flag=a", {"directives"}),
        ("--nodes=2", {"directives"}),
        ("--nodes=2 --site-flag=a --exclusive", {"directives"}),
    ],
)
def test_moved_sbatch_lines_have_to_reach_sbatch(tmp_path, submitted, expected):
    script = "#SBATCH -N 2 # two\n#SBATCH --time=5\n#SBATCH --site-flag=a\ngo\n"
    submit = f'[ "$2" = --submit ] && exec sbatch {submitted} "$0" "$1"\n'
    assert aspects(tmp_path, script, f"#SBATCH --time=5\n{submit}{CHOOSE}go\n") == expected
