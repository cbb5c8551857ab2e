"""The golden files of `--to shell`. `scripts/refresh-expected` renews them."""

from pathlib import Path

import pytest

from transpile.driver.convert.conversion_batch import convert_all
from transpile.driver.convert.options import Options
from transpile.driver.files.script_search import find_scripts

SCRIPTS = Path(__file__).parent.parent / "fixtures" / "scripts"
EXPECTED = SCRIPTS.parent / "expected" / "shell"


@pytest.mark.parametrize("folder", [SCRIPTS, EXPECTED], ids=["first run", "second run"])
def test_clean_shell_is_as_expected(folder, tmp_path):
    found, _ = find_scripts([folder])
    results = list(convert_all(found, Options(folder=tmp_path, shell=True)))
    warned = [Path(one.path).name for done in results for one in done.diagnostics]
    assert warned == (["finetune_by_size.sh"] if folder is SCRIPTS else [])  # it loses an eval
    assert contents(tmp_path) == contents(EXPECTED) != {}


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}
