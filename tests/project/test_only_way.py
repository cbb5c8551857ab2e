"""Analysis reaches other files through the project alone, so that it knows every one of them."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "transpile"
ANALYSIS = ("model", "rewrite", "lint/checks", "emit")
# In emit: code that runs in the launchers, and modules that read only our own files and outputs.
EXEMPT = {"runtime", "bundle.py", "layout.py", "header.py"}

CALLS = set(
    """open read_text read_bytes read_source exists lexists is_file isfile is_dir isdir is_symlink
    islink stat lstat access getsize getmtime samefile realpath readlink glob iglob rglob iterdir
    listdir scandir""".split()  # noqa: SIM905
)


def accesses(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("os", "os.path"):
            if node.attr in (*CALLS, "walk"):
                yield node.lineno
        elif isinstance(node, ast.Call):
            owner, _, name = ast.unparse(node.func).rpartition(".")
            resolves = name == "resolve" and not node.args  # the model's own takes a value
            if (name in CALLS or resolves) and not owner.endswith("project"):
                yield node.lineno


def test_analysis_does_not_reach_the_file_system_by_itself():
    paths = [path for folder in ANALYSIS for path in (PACKAGE / folder).rglob("*.py")]
    found = {
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in paths
        if EXEMPT.isdisjoint(path.relative_to(PACKAGE).parts)
        for line in accesses(path.read_text(encoding="utf-8"))
    }
    assert paths
    assert not found


@pytest.mark.parametrize(
    ("code", "reaches"),
    [
        ("open(name)", True),
        ("(folder / name).read_text()", True),
        ("filter(os.path.isfile, names)", True),
        ("path.resolve()", True),
        ("path.resolve(value)", False),
        ("job.project.is_file(path)", False),
    ],
)
def test_the_ways_to_a_file_are_recognised(code, reaches):
    assert any(accesses(code)) is reaches
