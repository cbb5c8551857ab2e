"""What is not worth an error, or more than one."""

import pytest

from transpile import api


@pytest.mark.parametrize(
    ("line", "severity"), [("export PATH=/opt/bin:$PATH", "hint"), ("export ROOT=/opt", "error")]
)
def test_a_return_behind_an_inherited_search_path_is_a_hint(line, severity):
    (linted,) = api.lint(f"{line}\r\n".encode(), select=["crlf-line-endings"])
    assert [one.severity for one in linted.reports] == [severity]


def test_a_subcommand_that_is_gone_is_reported_once(tmp_path):
    code = "import argparse\np = argparse.ArgumentParser()\n"
    code += "p.add_subparsers().add_parser('fit')\np.parse_args()\n"
    (tmp_path / "tool.py").write_text(code)
    (tmp_path / "run.sh").write_text("python tool.py push a\npython tool.py push b\n")
    (linted,) = api.lint(tmp_path)
    assert [one.place.line for one in linted.reports] == [1]


def test_python_under_a_stray_shell_shebang_is_not_picked(tmp_path):
    (tmp_path / "tool.py").write_text("#!/bin/bash\nprint(1)\n")
    (tmp_path / "run").write_text("#!/bin/bash\nls\n")
    assert [one.script.path.name for one in api.lint(tmp_path)] == ["run"]
