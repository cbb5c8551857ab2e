"""Whatever a script does stays inside. Each target here is one that the test set up."""

import socket
import subprocess

import pytest

from transpile.verify import sandbox
from transpile.verify.results import Scenario, Verdict
from transpile.verify.stubbed_system import ScriptFile, stubbed_system


@pytest.fixture
def run(sandboxed):
    with stubbed_system() as system:
        yield lambda text: system.run(ScriptFile("/job/job.sh", text.encode()), Scenario(""), {})


def test_a_script_cannot_change_files(check, tmp_path):
    (tmp_path / "data").mkdir()
    kept = [tmp_path / "data/weights", tmp_path / "notes"]
    for path in kept:
        path.write_text("precious")
    script = f"train $(cat notes)\nrm -rf {tmp_path}/data\necho gone > notes\ntouch new\n"
    result = check(script, "true\n", name="job.sh")
    seen = {(one.aspect, one.name): one.original for one in result.differences}
    assert seen["launch", ""] == ("train", "precious")
    assert seen["file", str(kept[0])] == ("<removed>",)
    assert [path.read_text() for path in kept] == ["precious"] * 2
    assert not (tmp_path / "new").exists()


def test_a_script_cannot_end_a_process(run):
    with subprocess.Popen(["sleep", "60"]) as outside:
        try:
            assert run(f"kill -9 {outside.pid}").status == 1
            assert outside.poll() is None
        finally:
            outside.kill()


def test_a_script_cannot_reach_a_listener(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert run(script).status == 1
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        subprocess.run(["bash", "-c", script], check=True)  # from outside, it does connect
        listener.accept()[0].close()


def test_links_are_not_followed_on_the_host(run, tmp_path):
    (tmp_path / "private").write_text("hidden")
    result = run(f"ln -s {tmp_path}/private file; ln -s {tmp_path} folder")
    assert set(result.written) == {"/job/file", "/job/folder"}
    assert "hidden" not in repr(result)
    assert (tmp_path / "private").exists()


def test_the_callers_environment_stays_outside(run, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up-token")
    result = run("env; cat /proc/1/environ")
    assert "PATH=" in result.stdout
    assert "made-up-token" not in result.stdout


@pytest.mark.parametrize("script", ["while :; do :; done", "yes"])
def test_an_endless_script_is_stopped(run, monkeypatch, script):
    monkeypatch.setattr(sandbox, "TIME_LIMIT", 0.5)
    assert run(script).status is None


@pytest.mark.skipif(not sandbox.find_tool("pkill"), reason="needs pkill")
def test_a_launcher_survives_its_own_pkill(check, tmp_path):
    script = "pkill -9 python\ntorchrun train.py\n"
    result = check(script)
    assert result.verdict is Verdict.SAME
    assert result.launches == 2 * len(result.scenarios)

    # The pkill is real: a launcher that keeps Python's name dies of it.
    if "python" in sandbox.python().rpartition("/")[2]:
        careless = "import subprocess\nsubprocess.run(['pkill', '-9', 'python'])\n"
        found = check(script, careless).differences
        assert ("137",) in [one.converted for one in found if one.aspect == "status"]
