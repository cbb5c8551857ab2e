import ast
import inspect
import re
import subprocess
import sys

import pytest

from transpile.emit.python.bundle import RUNTIME, bundle, helper_names, import_lines, imported_names
from transpile.emit.python.runtime.launch import run_main

FUTURE = "from __future__ import annotations"
FEATURES = [
    "STATE.exit_on_error",
    "trap",
    "File",
    "Subshell",
    "source",
    "background",
    "output_of",
    "capture",
]


def text_of(names):
    helpers = bundle(names)
    return "\n".join([FUTURE, *import_lines(helpers.imports), helpers.code])


def test_every_bundle_loads_and_is_complete(tmp_path):
    choices = [[name] for name in helper_names()]
    choices += [["run", "run_main", name] for name in FEATURES]
    choices += [[first, second] for first in FEATURES for second in FEATURES if first < second]
    for names in [*choices, helper_names()]:
        text = text_of(names)
        path = tmp_path / f"{'-'.join(names)[:60]}.py"
        path.write_text(text)
        namespace = {"__name__": __name__}
        exec(compile(ast.parse(text, feature_version=(3, 8)), path, "exec"), namespace)
        assert set(names) & helper_names() <= namespace.keys()
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "E9,F"]
    done = subprocess.run([*ruff, "--output-format=concise", tmp_path], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize(
    ("need", "text"),
    [
        ("STATE.trace", "if STATE.trace:"),
        ("STATE.exit_on_error", "check=True"),
        ("File", "for stream, file in"),
        ("on_exit", "STATE.on_exit = None"),
    ],
)
def test_code_comes_with_what_needs_it(need, text):
    assert text not in bundle(["run", "run_main"]).code
    assert text in bundle(["run", "run_main", need]).code


def test_each_run_sets_every_field_afresh():
    runtime = "".join(path.read_text() for path in RUNTIME.rglob("*.py"))
    fields = set(re.findall(r"STATE\.\w+", runtime))
    assert fields == set(re.findall(r"STATE\.\w+", inspect.getsource(run_main)))


def test_local_name_does_not_bring_in_a_helper():
    assert "def env(" not in bundle(["run"]).code


def test_helpers_and_imports_have_different_names():
    assert not helper_names() & imported_names()


def test_nothing_used():
    assert bundle([]).code == "" and not bundle([]).imports


def test_unknown_helper():
    with pytest.raises(KeyError):
        bundle(["no_such_helper"])
