"""The golden files. `scripts/refresh-expected` renews them."""

import ast
import subprocess
from pathlib import Path

import pytest
from ruff.__main__ import find_ruff_bin

from transpile.driver.convert.conversion_batch import convert_all
from transpile.driver.convert.options import Options
from transpile.driver.files.script_search import find_scripts

SCRIPTS = Path(__file__).parent.parent / "fixtures" / "scripts"
EXPECTED = SCRIPTS.parent / "expected" / "python"
FOUND, _ = find_scripts([SCRIPTS])


@pytest.mark.parametrize("script", FOUND, ids=lambda script: script.relative.name)
def test_conversion_is_as_expected(script, tmp_path):
    (result,) = convert_all([script], Options(folder=tmp_path))
    assert [str(found) for found in result.diagnostics if found.level != "note"] == []
    code = result.output.read_text(encoding="utf-8")
    assert code == (EXPECTED / result.output.name).read_text(encoding="utf-8")

    ast.parse(code, feature_version=(3, 8))
    assert directives(code) == directives(script.path.read_text(encoding="utf-8"))


def test_each_script_has_one_expected_output_and_ruff_accepts_it():
    outputs = list(EXPECTED.glob("*.py"))
    assert len(outputs) == len(FOUND) > 0
    check = ["check", "--isolated", "--no-cache", "--select=E9,F", "--target-version=py38"]
    done = subprocess.run([find_ruff_bin(), *check, *outputs], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def directives(text):
    return [line for line in text.split("\n") if line.startswith("#SBATCH")]
