"""A made-up token, planted in many forms, shows in nothing that transpile says."""

import os
import re
import subprocess
import sys

import pytest

from transpile.cli.app import main

# No service has this shape, so only its place gives it away. Each form gets its own number.
TOKEN = "Zq7madeUp"
SCRIPT = """\
#!/bin/bash
set -x
export HF_TOKEN=@
export WANDB_API_KEY="${WANDB_API_KEY:-@}"
DB_PASSWORD='@'
MINE=@
export HUB_TOKEN=$MINE
export CUDA_VISIBLE_DEVICES=0,1 NCCL_IB_TIMEOUT=22 SWANLAB_API_KEY=@
ARGS="--lr 1e-4 --api-key @ --lr 2e-4"
MORE=(--hub_token=@ +trainer.wandb.api_key=@)
# export OLD_TOKEN=@
wandb login @
huggingface-cli login --token @
git clone https://me:@AT;example.invalid/x.git
curl -H "Authorization: Bearer @" https://example.invalid
curl -u me:@ https://example.invalid
sshpass -p @ ssh node1 true
echo hf_@
cat > settings.json <<END
{"api_key": "@"}
END
if [ "$(uname -m)" = riscv -a "$DB_PASSWORD" = "$1" ]; then echo "$MINE"; fi
OPENAI_API_KEY=@ torchrun --nproc_per_node 4 --master_port 99999 train.py $ARGS "${MORE[*]}" \\
    --db $DB_PASSWORD --who $MINE --note "x-$HF_TOKEN" --config settings.json | tee log
"""


def planted(text):
    numbers = iter(range(10, 100))
    return re.sub("@", lambda _: f"{TOKEN}{next(numbers)}value0000", text).replace("AT;", "@")


@pytest.fixture
def say(tmp_path, monkeypatch, capfd):
    """Run a command beside job.sh, and give all that it said, which must hold no token."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.sh").write_text(planted(SCRIPT))

    def say(command):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        said = "".join(capfd.readouterr())
        assert stopped.value.code in (0, 1), said
        assert leaks(said) == []
        return said

    return say


def leaks(text):
    return [line[:300] for line in text.splitlines() if TOKEN in line]


@pytest.mark.parametrize(
    "command",
    [
        "job.sh --diff",
        "job.sh --to shell --diff -v",
        "job.sh --to shell --diff --accelerator ascend --launcher mpirun -v",
        "job.sh --diff --accelerator rocm --launcher srun",
        "inspect job.sh",
        "inspect job.sh --format json",
        f"inspect job.sh --env WANDB_API_KEY={TOKEN}given -- x",
        "lint job.sh --select all",
        "lint job.sh --select all --format json",
        "lint job.sh --select all --format sarif",
        "lint job.sh --select all --format github",
        "lint job.sh --select all --unsafe-fixes --diff",
    ],
)
def test_no_command_shows_it(say, command):
    assert "job." in say(command)


@pytest.mark.parametrize("command", ["bad.sh", "inspect bad.sh", "lint bad.sh"])
@pytest.mark.parametrize(
    "line", ["export HF_TOKEN=@ )", 'run --api-key "@', "coproc run --token @"]
)
def test_no_error_shows_it(say, tmp_path, command, line):
    (tmp_path / "bad.sh").write_text(planted(f"{line}\n"))
    assert say(command)


def test_a_baseline_does_not_hold_it(say, tmp_path):
    say("lint job.sh --select all --baseline known.json --write-baseline")
    baseline = (tmp_path / "known.json").read_text()
    assert "port-out-of-range" in baseline
    assert leaks(baseline) == []


@pytest.mark.parametrize("flags", ["", "--to shell --accelerator ascend --launcher srun"])
def test_a_report_does_not_hold_it(say, tmp_path, flags):
    say(f"job.sh -o out --report report.html {flags}")
    page = (tmp_path / "report.html").read_text()
    assert "nproc_per_node" in page
    assert leaks(page) == []


def test_a_verified_report_does_not_hold_it(say, tmp_path, sandboxed):
    assert "same" in say("job.sh --verify --report report.html")
    assert leaks((tmp_path / "report.html").read_text()) == []


def test_the_output_keeps_it_and_its_dry_run_hides_it(say, tmp_path):
    say("job.sh")
    tokens = re.findall(rf"{TOKEN}\d+", planted(SCRIPT))
    assert all(token in (tmp_path / "job.py").read_text() for token in tokens)
    for arguments in ([], ["--help"]):
        done = subprocess.run(
            [sys.executable, "job.py", *arguments],
            env={"PATH": os.defpath, "LAUNCH_DRY_RUN": "1"},
            capture_output=True,
            text=True,
        )
        assert ("WANDB_API_KEY" if arguments else "torchrun") in done.stdout
        # What the script itself echoes is its own output.
        assert [one for one in leaks(done.stdout + done.stderr) if not one.startswith("hf_")] == []


@pytest.mark.parametrize(
    "change", [(TOKEN, f"{TOKEN}x"), ("--db", "--base"), ("--who", "--whom"), ("torchrun", "other")]
)
def test_a_difference_does_not_show_it(say, tmp_path, sandboxed, change):
    (tmp_path / "wrong.sh").write_text(planted(SCRIPT).replace(*change))
    assert "differs" in say(f"verify job.sh wrong.sh --env API_TOKEN={TOKEN}given")


@pytest.mark.parametrize("others", ["other.sh", "plain.sh", "other.sh plain.sh"])
@pytest.mark.parametrize("output_format", ["text", "json", "csv"])
def test_no_comparison_shows_it(say, tmp_path, others, output_format):
    (tmp_path / "other.sh").write_text(planted(SCRIPT).replace("value0000", "value1111"))
    (tmp_path / "plain.sh").write_text("python train.py\n")
    said = say(f"diff job.sh {others} --format {output_format}")
    assert "***" in said and "value1111" not in said and "value0000" not in said
