import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from transpile import api

ROOT = Path(__file__).parents[1]
SCRIPT = b"#!/bin/bash\ntorchrun --nproc_per_node ${GPUS:-8} --master_port 99999 train.py\n"


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("job.sh").write_bytes(SCRIPT)
    yield
    assert capfd.readouterr() == ("", "")


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs/api.md").read_text()
    for name in api.__all__:
        assert getattr(api, name).__name__ == name
        assert re.search(rf"`{name}\b", page), name
    assert not hasattr(api, "missing")


def test_importing_it_loads_no_emitter_and_no_command_line():
    probe = "import sys, transpile.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True, cwd=ROOT).split()
    assert {"typer", "rich", "libcst", "jinja2", "transpile.emit.python.target"}.isdisjoint(loaded)


@pytest.mark.parametrize("script", ["job.sh", Path("job.sh"), SCRIPT])
def test_parse_takes_inputs(script):
    data = api.parse(script, env={"GPUS": "2"}).as_data()
    assert data["launches"][0]["topology"]["processes_per_node"]["text"] == "2"


def test_parse_names_the_line_of_a_syntax_error():
    with pytest.raises(api.ScriptError) as caught:
        api.parse(b"echo\nfi\n")
    assert caught.value.diagnostic.line == 2


def test_convert_writes_and_goes_on_after_a_failure():
    os.mkdir("empty")
    seen = []
    results = api.convert(["empty", "gone.sh", "job.sh"], on_result=seen.append)
    assert seen == results
    assert [one.status.name for one in results] == ["FAILED", "FAILED", "WRITTEN"]
    assert [one.script.name for one in results] == ["empty", "gone.sh", "job.sh"]
    assert Path("job.py").read_text() == results[2].code


def test_convert_can_leave_the_disk_alone():
    (from_text,) = api.convert(SCRIPT)
    (from_file,) = api.convert("job.sh", api.Options(write=False))
    assert "def main" in from_text.code and "def main" in from_file.code
    assert os.listdir() == ["job.sh"]


@pytest.mark.parametrize(
    "options",
    [{"accelerator": "abacus"}, {"launcher": "rsh"}, {"in_place": True}, {"python": "a\nb"}],
)
def test_convert_refuses_senseless_options(options):
    with pytest.raises(ValueError):
        api.convert("job.sh", api.Options(**options))


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(ValueError, match="empty"):
        api.convert("")


def test_lint_follows_the_settings_file_unless_told_otherwise():
    assert "port-out-of-range" in [one.rule for one in api.lint(".")[0].reports]
    Path("transpile.toml").write_text('ignore = ["port-out-of-range"]')
    assert api.lint(".")[0].reports == ()
    assert api.lint(".", select=["port-out-of-range"])[0].reports
    with pytest.raises(ValueError, match="no rule"):
        api.lint(".", select=["no-such-rule"])


def test_lint_returns_repairs_and_writes_none():
    saved = SCRIPT.replace(b"\n", b"\r\n")
    Path("job.sh").write_bytes(saved)
    assert api.lint("job.sh", fix="unsafe")[0].repaired.data == SCRIPT
    assert Path("job.sh").read_bytes() == saved


def test_verify_tells_right_from_wrong(sandboxed):
    api.convert("job.sh", api.Options(folder=Path("out")))
    Path("wrong.sh").write_bytes(SCRIPT.replace(b":-8", b":-4"))
    assert api.verify("job.sh", "out")[0].verdict is api.Verdict.SAME
    assert api.verify("job.sh", "wrong.sh")[0].verdict is api.Verdict.DIFFERS
