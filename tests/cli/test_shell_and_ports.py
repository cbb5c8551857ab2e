"""`--to shell`, ports and their account, through the command line."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MESSY = '#!/bin/bash\nHERE=`pwd`\ntrain --out "$HERE"\n'
ON_CUDA = """#!/bin/bash
export CUDA_VISIBLE_DEVICES=0,1
export CUDA_DEVICE_ORDER=PCI_BUS_ID
export SEED=1
torchrun --standalone --nproc_per_node 2 train.py --lr 1e-4
"""


@pytest.fixture
def transpile(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "transpile", *arguments]
        env = {"PYTHONPATH": str(ROOT), "PATH": "/usr/bin:/bin"}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    (tmp_path / "a.sh").write_text(MESSY)
    (tmp_path / "job.sh").write_text(ON_CUDA)
    return run


def test_one_script_is_printed_and_several_give_a_diff(transpile, tmp_path):
    assert "$(pwd)" in transpile("a.sh", "--to", "shell").stdout
    (tmp_path / "b.sh").write_text(MESSY)
    done = transpile("a.sh", "b.sh", "--to", "shell")
    assert done.returncode == 0 and done.stdout.count("-HERE=`pwd`") == 2
    assert (tmp_path / "a.sh").read_text() == MESSY


def test_in_place_keeps_line_ends_mode_and_links(transpile, tmp_path):
    script = tmp_path / "a.sh"
    script.write_bytes(MESSY.replace("\n", "\r\n").encode())
    script.chmod(0o750)
    (tmp_path / "link.sh").symlink_to("a.sh")
    assert transpile("link.sh", "--to", "shell", "--check").returncode == 1
    assert transpile("link.sh", "--to", "shell", "--in-place").returncode == 0
    assert (tmp_path / "link.sh").is_symlink() and script.stat().st_mode & 0o777 == 0o750
    assert b"$(pwd)" in script.read_bytes() and script.read_bytes().count(b"\r\n") == 3
    assert transpile("a.sh", "--to", "shell", "--check").returncode == 0


def test_no_file_is_replaced_unasked(transpile, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.sh").write_text("mine\n")
    assert transpile("a.sh", "--to", "shell", "-o", "out").returncode == 1
    assert transpile("a.sh", "--to", "shell", "-o", ".", "--force").returncode == 1
    assert [(tmp_path / name).read_text() for name in ("out/a.sh", "a.sh")] == ["mine\n", MESSY]
    assert transpile("a.sh", "--to", "shell", "-o", "out", "--force").returncode == 0


@pytest.mark.parametrize("to", ["shell", "python"])
def test_a_port_gives_its_account_and_verifies(transpile, to):
    done = transpile("job.sh", "--accelerator", "ascend", "--to", to, "-o", "out", "--verify")
    assert "job.sh:2: changed:" in done.stderr and "job.sh:3: dropped:" in done.stderr
    assert done.returncode == 0 and "same: job.sh" in done.stdout


@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_a_launcher_port_verifies(transpile, launcher):
    done = transpile("job.sh", "--launcher", launcher, "--to", "shell", "-o", "out", "--verify")
    assert "[launcher/" in done.stderr and "same: job.sh" in done.stdout


@pytest.mark.parametrize(
    "flags", [["--in-place"], ["--from", "cuda"], ["--accelerator", "tpu"], ["--rules", "none"]]
)
def test_wrong_usage(transpile, flags):
    done = transpile("job.sh", *flags)
    assert done.returncode == 2 and "Traceback" not in done.stderr


def test_rules_are_listed_and_explained(transpile):
    listed = transpile("rules").stdout
    assert "clean/option-array" in listed and "accelerator: " in listed
    assert "srun" in transpile("rules", "launcher.srun").stdout
    assert "did you mean clean/option-array" in transpile("rules", "clean/option-arrays").stderr


def test_a_script_of_the_same_run_is_not_left_to_a_person(transpile, tmp_path):
    (tmp_path / "j.sh").write_text("bash ./env.sh\npython train.py\n")
    (tmp_path / "env.sh").write_text("export CUDA_VISIBLE_DEVICES=4,5\n")
    port = ("--accelerator", "rocm", "--to", "shell", "--no-clean")
    assert "port env.sh too" in transpile("j.sh", *port).stdout
    both = transpile("j.sh", "env.sh", *port).stdout
    assert "HIP_VISIBLE_DEVICES" in both and "port env.sh too" not in both


def test_the_toolkit_belongs_in_the_submitted_script(transpile, tmp_path):
    (tmp_path / "submit.sh").write_text("sbatch batch.sh\n")
    (tmp_path / "batch.sh").write_text("#!/bin/bash\ntorchrun t.py\n")
    port = ("--accelerator", "dtk", "--to", "shell", "--no-clean")
    alone = transpile("submit.sh", *port).stdout
    assert alone.startswith("# port: TODO the submitted job needs the toolkit")
    both = transpile("submit.sh", "batch.sh", *port).stdout
    assert both.count("+source /opt/dtk/env.sh") == 1 and "TODO" not in both
