import ast
import subprocess
import sys

import pytest

from transpile.emit.python.bundle import bundle, helper_names, import_lines, imported_names

FUTURE = "from __future__ import annotations"
FEATURES = ["set_options", "trap", "redirect", "source", "background", "output_of", "capture"]


def text_of(names):
    helpers = bundle(names)
    return "\n".join([FUTURE, *import_lines(helpers.imports), helpers.code])


def test_every_bundle_loads_and_is_complete(tmp_path):
    choices = [[name] for name in helper_names()]
    choices += [["run", "launch", name] for name in FEATURES]
    choices += [[first, second] for first in FEATURES for second in FEATURES if first < second]
    for names in [*choices, helper_names()]:
        text = text_of(names)
        assert "# with:" not in text
        path = tmp_path / f"{'-'.join(names)[:60]}.py"
        path.write_text(text)
        namespace = {"__name__": __name__}
        exec(compile(ast.parse(text, feature_version=(3, 8)), path, "exec"), namespace)
        assert set(names) <= namespace.keys()
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "E9,F"]
    done = subprocess.run([*ruff, "--output-format=concise", tmp_path], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_marked_statement_needs_its_helper():
    assert "apply_streams" not in bundle(["run"]).code
    assert "if apply_streams(streams):\n" in bundle(["run", "redirect"]).code


def test_local_name_does_not_bring_in_a_helper():
    assert "def env(" not in bundle(["run"]).code


def test_helpers_and_imports_have_different_names():
    assert not helper_names() & imported_names()


def test_nothing_used():
    assert bundle([]).code == "" and not bundle([]).imports


def test_unknown_helper():
    with pytest.raises(KeyError):
        bundle(["no_such_helper"])
