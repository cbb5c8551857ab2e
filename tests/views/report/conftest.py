import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.views.report.browsers import BROWSERS, Browser

ROOT = Path(__file__).parents[3]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.page = folder / "report.html"

    def write(self, **scripts):
        for name, text in scripts.items():
            (self.folder / f"{name}.sh").write_text(text)

    def run(self, *arguments, report="report.html"):
        command = [sys.executable, "-m", "transpile", *arguments, "--report", report]
        env = {"PYTHONPATH": str(ROOT), "PATH": os.environ["PATH"], "COLUMNS": "200"}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def scripts(self, *arguments):
        """What the page holds for each script, by name."""
        done = self.run(*arguments)
        assert "Report: report.html" in done.stderr, done.stderr
        found = re.findall(r'<script type="application/json">(.*)</script>', self.page.read_text())
        return {one["name"]: one for one in map(json.loads, found)}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with request.param() as driver:
        yield Browser(driver)


@pytest.fixture
def show(project, browser):
    def convert_and_load(*arguments):
        scripts = project.scripts(*arguments)
        browser.load(project.page)
        return scripts

    return convert_and_load
