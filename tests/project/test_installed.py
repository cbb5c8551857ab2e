"""The packages of an environment are found as its own interpreter finds them."""

import subprocess
import sys
import venv
from pathlib import Path

from transpile.project import Project
from transpile.project.python.installed import console_script, installed_roots


def test_the_roots_are_those_of_the_real_interpreter(tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    (site,) = (tmp_path / "env/lib").glob("*/site-packages")
    (tmp_path / "checkout").mkdir()
    (site / "editable.pth").write_text(f"# a comment\n{tmp_path / 'checkout'}\n")
    shown = subprocess.check_output([python, "-I", "-c", "import sys; print(*sys.path)"], text=True)
    real = [Path(one) for one in shown.split() if not one.startswith(sys.base_prefix)]
    assert list(installed_roots(Project(python=python))) == real
    assert list(installed_roots(Project(python=tmp_path / "env"))) == real


def test_a_command_leads_to_its_function(tmp_path):
    (tmp_path / "tool.py").touch()
    (tmp_path / "setup.py").write_text("setup(entry_points={'console_scripts': ['go=tool:main']})")
    found = console_script(Project(), "go", [tmp_path])
    assert (found.file, found.function) == (tmp_path / "tool.py", "main")
    assert console_script(Project(), "other", [tmp_path]) is None


def test_a_very_long_word_does_not_hold_up_the_search(tmp_path):
    (tmp_path / "tool.py").touch()
    (tmp_path / "setup.py").write_text(f"LOGO = '{'A' * 250_000}'\nSCRIPTS = ['go=tool:main']")
    assert console_script(Project(), "go", [tmp_path]).function == "main"


def test_an_editable_package_whose_path_cannot_exist(tmp_path):
    site = tmp_path / "lib/python3.11/site-packages"
    (site / "a.dist-info").mkdir(parents=True)
    origin = '{"url": "file:///a%00", "dir_info": {"editable": true}}'
    (site / "a.dist-info/direct_url.json").write_text(origin)
    assert installed_roots(Project(python=tmp_path))[0] == site
