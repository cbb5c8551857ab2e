import os
import subprocess
from pathlib import Path

import pytest

from tests.tools import LAUNCHER_PYTHON
from transpile.cli.app import main


@pytest.fixture
def convert(tmp_path, monkeypatch, capsys):
    """Write files in a new working folder, and run the command. Gives its status and messages."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            Path(name).chmod(0o755)
        with pytest.raises(SystemExit) as stop:
            main(arguments or ["."])
        return stop.value.code, capsys.readouterr().err

    return run


@pytest.fixture
def start(tmp_path_factory, monkeypatch):
    """Run a command. A launcher's shebang finds the Python that launchers are tested on."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "python3").symlink_to(LAUNCHER_PYTHON)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return lambda *command, **options: subprocess.run(
        command, capture_output=True, text=True, timeout=20, **options
    )
