"""What users stored with a release opens whole, and its launchers keep working."""

import json
import shutil
from pathlib import Path

import pytest

from tests.differential.recording import outcome

each_runtime = pytest.mark.parametrize("runtime", ["inline", "shared"])


@pytest.fixture
def findings(transpile):
    def lint(*arguments):
        done = transpile("lint", *arguments, "--format", "json")
        assert done.returncode in (0, 1), done.stderr
        return sorted((one["path"], one["rule"]) for one in json.loads(done.stdout))

    return lint


def files_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_settings_choose_the_same_files_and_rules(findings):
    baseline = Path("lint-baseline.json")
    known = json.loads(baseline.read_text())
    baseline.write_text(json.dumps({**known, "findings": []}))
    expected = [(one["path"], one["rule"]) for one in known["findings"]]
    assert findings("jobs", "team") == [*expected, ("team/train.sh", "duplicate-flag")]


def test_a_baseline_hides_its_findings_and_no_others(findings):
    assert findings("jobs") == []
    with Path("jobs/train.sh").open("a") as script:
        script.write("export NCCL_DEBGU=WARN\n")
    assert findings("jobs") == [("jobs/train.sh", "env-name-typo")]


def test_a_packs_launcher_and_wrapper_are_read(transpile):
    done = transpile("inspect", "jobs/train.sh", "--rules", "site-rules", "--format", "json")
    launch = json.loads(done.stdout)["launches"][0]
    assert [layer["id"] for layer in launch["stages"][0]["layers"]][:2] == ["pinned", "siterun"]
    assert launch["topology"]["world_size"]["text"] == "8"


def test_a_packs_accelerator_is_ported_to(transpile):
    done = transpile("plain.sh", "--rules", "site-rules", "--accelerator", "acme", "--to", "shell")
    ported = {"source /opt/acme/env.sh", "export ACME_DEVICES=0,1", "export ACME_RDMA_TIMEOUT=18"}
    assert ported <= set(done.stdout.splitlines())


@each_runtime
@pytest.mark.parametrize("arguments", [[], ["13B", "fail"]], ids=["succeeds", "fails"])
def test_a_launcher_runs_beside_a_new_one(runtime, arguments, stored, transpile, tmp_path):
    folder = stored / "launchers" / runtime
    before = files_in(folder)
    shutil.copy(folder / "job.sh", folder / "new.sh")
    assert transpile("new.sh", "--runtime", runtime, cwd=folder).returncode == 0
    files = files_in(folder)
    assert before.items() <= files.items()
    expected = outcome(tmp_path / "bash", "job.sh", files, arguments, {"GPUS": "8"})
    assert "<--batch> <32>" in expected.output
    for name in ("job.py", "new.py"):
        assert outcome(tmp_path / name, name, files, arguments, {"GPUS": "8"}) == expected


@each_runtime
def test_a_launcher_can_be_verified(runtime, stored, transpile, sandboxed):
    done = transpile("verify", "job.sh", "job.py", cwd=stored / "launchers" / runtime)
    assert done.returncode == 0, done.stdout + done.stderr


@each_runtime
@pytest.mark.parametrize("output", [".", "out"])
def test_a_launcher_is_replaced_unless_it_was_edited(runtime, output, stored, transpile):
    folder = stored / "launchers" / runtime
    launcher, released = folder / output / "job.py", (folder / "job.py").read_text()
    launcher.parent.mkdir(exist_ok=True)
    with (folder / "job.sh").open("a") as script:
        script.write("train added-later\n")
    command = ["job.sh", "--runtime", runtime, *["-o", output] * (output != ".")]

    launcher.write_text(released + "# mine\n")
    assert transpile(*command, cwd=folder).returncode == 1
    assert launcher.read_text() == released + "# mine\n"

    launcher.write_text(released)
    assert transpile(*command, cwd=folder).returncode == 0
    assert "added-later" in launcher.read_text()
