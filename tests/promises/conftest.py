import shutil
import subprocess
from pathlib import Path

import pytest

from tests.promises.names import TRANSPILE

RELEASES = sorted(Path(__file__).parents[2].glob("fixtures/released/*/commands.txt"))


def pytest_generate_tests(metafunc):
    """Each test runs for each release, and one that takes `command` for each of its lines."""
    if "command" in metafunc.fixturenames:
        cases = [(one.parent, line) for one in RELEASES for line in one.read_text().splitlines()]
        ids = [f"{release.name}: {line}" for release, line in cases]
        metafunc.parametrize(("release", "command"), cases, ids=ids)
    else:
        metafunc.parametrize("release", [one.parent for one in RELEASES], ids=lambda one: one.name)


@pytest.fixture(autouse=True)
def stored(release, tmp_path, monkeypatch):
    """A copy of what the release stored. Tests start in its project."""
    folder = shutil.copytree(release, tmp_path / "stored")
    monkeypatch.chdir(folder / "project")
    return folder


@pytest.fixture
def transpile():
    def run(*arguments, **options):
        return subprocess.run([TRANSPILE, *arguments], capture_output=True, text=True, **options)

    return run
