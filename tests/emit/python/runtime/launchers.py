"""Build small launchers from bundled helpers, and run them beside bash."""

import ast
import re
import subprocess
import textwrap

from tests.tools import LAUNCHER_PYTHON as PYTHON
from transpile.emit.python.bundle import bundle, helper_names, import_lines

ENVIRONMENT = {"PATH": "/usr/bin:/bin"}


def write_launcher(folder, body, top=""):
    """Write a launcher whose main has this body, and return the command that runs it."""
    main = "def main(argv):\n" + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    nodes = list(ast.walk(ast.parse(main)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)} & helper_names()
    fields = re.findall(r"STATE\.\w+", main)
    helpers = bundle({"run_main", *used, *fields})
    end = """sys.stderr.reconfigure(line_buffering=True)
sys.stdout.reconfigure(errors="surrogateescape", line_buffering=True)
sys.exit(run_main(main, sys.argv[1:]))"""
    folder.mkdir(exist_ok=True)
    imports = ["from __future__ import annotations", *import_lines(helpers.imports)]
    imports += ["from functools import partial", "from subprocess import DEVNULL, STDOUT"]
    (folder / "job").write_text("\n".join([*imports, top, main, helpers.code, end]))
    return [PYTHON, "job"]


def finish(command, folder, *args, **variables):
    return subprocess.run(
        [*command, *args],
        cwd=folder,
        env={**ENVIRONMENT, **variables},
        input="first\nsecond\n",
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=30,
    )


def assert_same(tmp_path, shell, python, files=None, top="", **variables):
    """Both print the same, write the same files, complain as often and exit alike."""
    results = []
    for kind in "bash", "python":
        folder = tmp_path / kind
        command = write_launcher(folder, python, top)
        if kind == "bash":
            (folder / "job").write_text(shell)
            command = ["bash", "job"]
        for name, text in (files or {}).items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        done = finish(command, folder, "one", "two words", **variables)
        assert "Traceback" not in done.stderr, done.stderr
        written = {
            path.name: path.read_text()
            for path in folder.iterdir()
            if path.is_file() and path.name != "job"
        }
        results.append((done.returncode, done.stdout, written, done.stderr.count("\n")))
    assert results[1] == results[0], (results, done.stderr)
