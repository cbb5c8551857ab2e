import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from transpile.driver import lint_batch
from transpile.driver.files.script_search import InputScript
from transpile.driver.lint_tasks import LintTask
from transpile.lint.reference import reference

ROOT = Path(__file__).parents[2]
ALL_THREE = "echo BAD\necho OLD\necho MEH\n"


@pytest.mark.parametrize(
    "options, rules",
    [
        ("", "bad old"),
        ("--select meh", "meh"),
        ("--select default,meh --ignore old", "bad meh"),
        ("--select old --select bad", "bad old"),
        ("--select words", "bad old meh"),
        ("--select all", "bad old meh"),
        ("--ignore words", ""),
    ],
)
def test_selection(found, options, rules):
    assert [rule for _, rule in found(ALL_THREE, *options.split())] == rules.split()


@pytest.mark.parametrize(
    "options",
    ["--select bda", "--ignore bda", "--select ,", "--rules none", "--write-baseline", "-"]
    + ["--diff --format json", "--baseline none.json"],
)
def test_wrong_usage(lint, options):
    Path("run.sh").write_text(ALL_THREE)
    assert lint("run.sh", *options.split())[:2] == (2, "")


def test_a_crashing_rule_stops_no_other(found):
    assert found("echo CRASH\necho BAD\n") == [(1, "internal-error"), (2, "bad")]


def test_a_crashing_analysis_is_a_finding(found, monkeypatch):
    monkeypatch.setattr(lint_batch, "analyze_filled_in", None)
    assert found("true\n") == [(1, "internal-error")]


def test_standard_input(lint, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"echo OLD BAD\n")))
    status, out, err = lint("-", "--fix")
    assert (status, out) == (1, "echo NEW BAD\n") and "<stdin>:1:10" in err


def test_results_are_plain_data(lint):
    linted = lint_batch.lint(LintTask(InputScript.from_stdin(ALL_THREE.encode()), fix="safe"))
    assert linted.reports and linted.repaired and pickle.loads(pickle.dumps(linted)) == linted


def test_bad_files_stop_no_batch(tmp_path):
    contents = {"a": b"true\nif x\n", "b": b"\0\1", "c": b"", "d": b"true\n", "e": b'echo "\n'}
    for name, data in contents.items():
        (tmp_path / f"{name}.sh").write_bytes(data)
    command = [sys.executable, "-m", "transpile", "lint", tmp_path, "gone.sh", "--format=json"]
    done = subprocess.run([*command, "--select=general"], cwd=ROOT, capture_output=True)
    assert done.returncode == 1 and done.stderr.endswith(b"c.sh: note: the file is empty\n")
    assert [(Path(f["path"]).stem, f["line"], f["rule"]) for f in json.loads(done.stdout)] == [
        ("a", 2, "syntax-error"),
        ("b", 1, "unreadable-file"),
        ("e", 1, "syntax-error"),
        ("gone", 1, "unreadable-file"),
    ]


def test_lint_loads_no_emitter_and_no_rich(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.sh").write_text("torchrun a.py  # transpile: ignore[none]\n")
    probe = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from transpile.cli.app import main; main()"
    )
    command = [sys.executable, "-c", probe, "lint", tmp_path]
    out = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    loaded = set(out.splitlines()[-1].split())
    assert "unused-ignore" in out and "transpile.driver.lint_batch" in loaded
    assert not loaded & {"rich", "libcst", "jinja2", "bashlex"}
    assert not loaded & {"transpile.emit.python.target", "transpile.driver.convert.translation"}


def test_rules_are_listed_and_explained(lint):
    assert "Finds bad." in lint(command="rules").out
    explained = lint("meh", command="rules").out
    assert explained == "meh (lint hint, group words)\n\nFinds meh.\n\nMend it.\n"


def test_the_reference_is_current():
    page = (ROOT / "docs/lint-rules.md").read_text(encoding="utf-8")
    assert page == reference(), "run scripts/refresh-expected"
