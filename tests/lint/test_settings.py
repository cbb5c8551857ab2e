from pathlib import Path

import pytest

SCRIPT = "echo BAD OLD\n"
BAD, OLD = (1, "bad"), (1, "old")


def test_the_nearest_file_wins(found):
    Path("pyproject.toml").write_text('[tool.transpile]\nignore = ["bad"]\n')
    assert found(SCRIPT, path="a/b/run.sh") == [OLD]
    Path("a/b/pyproject.toml").write_text('[project]\nname = "transpile"\n')
    assert found(SCRIPT, path="a/b/run.sh") == [OLD]
    for heading in ("", "[tool.transpile]\n"):
        Path("a/transpile.toml").write_text(heading + 'select = ["bad"]\n')
        assert found(SCRIPT, path="a/b/run.sh") == [BAD]
    assert found(SCRIPT) == [OLD]


def test_flags_override(found):
    Path("transpile.toml").write_text('select = ["words"]\nignore = ["bad"]\n')
    assert found(SCRIPT, "--select", "bad") == [BAD]
    assert found(SCRIPT, "--ignore", "old") == [BAD]


@pytest.mark.parametrize(
    "pattern, excluded",
    [("b", True), ("a/b/", True), ("r*.sh", True), ("a/*.sh", True), ("./b", False), ("c", False)],
)
def test_exclude(found, pattern, excluded):
    Path("transpile.toml").write_text(f'exclude = ["{pattern}"]\n')
    assert found(SCRIPT, path="a/b/run.sh") == ([] if excluded else [BAD, OLD])


@pytest.mark.parametrize(
    "text, cause",
    [
        ("selct = []", "unknown setting `selct`"),
        ('select = "bad"', "list of strings"),
        ('ignore = ["badd"]', "did you mean `bad`"),
        ("baseline = 1", "file name"),
        ('rules = ["packs"]', "no such folder"),
        ("select = [", "not valid TOML"),
    ],
)
def test_faulty_settings(lint, text, cause):
    Path("transpile.toml").write_text(text)
    Path("run.sh").write_text(SCRIPT)
    status, out, err = lint("run.sh")
    assert (status, out) == (2, "") and cause in err
