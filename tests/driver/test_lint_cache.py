"""Lint gives the same with its cache as without, whatever happens to the files or the cache."""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from transpile.cli.app import main
from transpile.driver import lint_batch
from transpile.packs.loading import forget_packs

ROOT = Path(__file__).parents[2]
SCRIPTS = {
    "jobs/train.sh": "source env.sh\ntorchrun --nproc_per_node $GPUS train.py --epochs 3 $MORE\n",
    "jobs/sweep.sh": 'source "conf/$1.sh"\nbash jobs/step.sh\npython tools/score.py $NAMES\n',
    "jobs/fit.sh": "python fit.py optim.lr=1\ndeepspeed train.py --deepspeed_config ds.json\n",
    "jobs/site.sh": "siterun python train.py --epocs 1\n",
}
PARSER = "import argparse\np = argparse.ArgumentParser()\n{}\np.parse_args()\n"
HYDRA = (
    "import hydra\n@hydra.main(config_path='conf', config_name='fit')\n"
    "def main(c): print(c.optim.lr)\nmain()\n"
)
# The texts that each file may have. Several have one length, so that sizes tell nothing.
NEIGHBOURS = {
    "env.sh": ["GPUS=8\nMORE=--bf16\n", "GPUS=0\nMORE=--bf61\n", "GPUS=8\nif\n"],
    "jobs/env.sh": ["GPUS=x\n", "GPUS=2\nMORE='--epochs 4'\n"],
    "jobs/step.sh": ["python trian.py\n", "python train.py\n"],
    "conf/7b.sh": ["NAMES=a\n", "NAME=ab\n"],
    "train.py": [
        PARSER.format("p.add_argument('--epochs'); p.add_argument('--bf16', action='store_true')"),
        PARSER.format("p.add_argument('--epoch5'); p.add_argument('--bf16', action='store_true')"),
        "import options\n",
    ],
    "options.py": [PARSER.format("p.add_argument('--epochs', choices=['1'])"), ""],
    "tools/score.py": [""],
    "tools/scores.py": [""],
    "old/deep/score.py": [""],
    "fit.py": [HYDRA],
    "conf/fit.yaml": ["optim:\n  lr: 1\n", "optim:\n  lt: 1\n"],
    "ds.json": ['{"train_batch_size": 8}', '{"train_batch_size": 8,'],
    "README.md": ["Set `NAMES` first.\n", "git clone https://example.com/tools\n"],
    ".git/HEAD": [""],
    "transpile.toml": [
        'select = ["all"]\n',
        'ignore = ["files"]\n',
        'exclude = ["fit.sh"]\n',
        'rules = ["packs"]\n',
        'rules = ["packs"]\nselect = ["all"]\n',
    ],
    "packs/site.toml": ['format = 1\n[wrapper.siterun]\ncommands = ["siterun"]\n', "format = 1\n"],
}


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))  # as `rsync -t` or a coarse file system would leave it


@pytest.fixture
def lint(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("transpile.driver.workers._can_have_workers", lambda: False)
    for name, text in (SCRIPTS | {name: texts[0] for name, texts in NEIGHBOURS.items()}).items():
        write(name, text)
    write("packs/empty.toml", "format = 1\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["lint", *(arguments or ["jobs"])])
        return stop.value.code, *capfd.readouterr()

    yield run
    forget_packs()


@pytest.fixture
def analysed(monkeypatch):
    """The names of the scripts that were not taken from the cache."""
    names, context_of = [], lint_batch.context_of

    def recording(task, source, project):
        names.append(source.name)
        return context_of(task, source, project)

    monkeypatch.setattr(lint_batch, "context_of", recording)
    return names


def cache_files(cache_home):
    return [path for path in cache_home.rglob("*") if path.is_file()]


@pytest.mark.parametrize("seed", range(4))
def test_changes_to_neighbours_and_settings_always_show(lint, seed):
    draw, outcomes = random.Random(seed), set()
    for _ in range(40):
        name = draw.choice(list(NEIGHBOURS))
        if (action := draw.random()) < 0.6:
            Path(name).unlink(missing_ok=True)
            write(name, draw.choice(NEIGHBOURS[name]))
        elif action < 0.7 and "toml" not in name:
            write(f"linked/{name}", draw.choice(NEIGHBOURS[name]))
            Path(name).unlink(missing_ok=True)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).symlink_to(Path("linked", name).absolute())
        else:
            Path(name).unlink(missing_ok=True)
            if name == ".git/HEAD" and Path(".git").exists():
                Path(".git").rmdir()
        if name.startswith("packs"):
            forget_packs()  # as a new process would
        expected = lint("jobs", "--no-cache")
        assert lint("jobs") == expected
        outcomes.add(expected)
    assert len(outcomes) > 3


def test_only_what_a_change_reaches_is_analysed_again(lint, analysed):
    first = lint()
    analysed.clear()
    assert lint() == first and analysed == []
    write("ds.json", "{")
    assert lint() != first and analysed == ["jobs/fit.sh"]


def test_a_change_to_a_pack_shows(lint):
    write("transpile.toml", 'rules = ["packs"]\n')
    first = lint()
    write("packs/site.toml", "format = 1\n")
    forget_packs()
    assert first != lint() == lint("jobs", "--no-cache")


def test_another_version_or_folder_does_not_use_the_results(lint, analysed, monkeypatch):
    script = str(Path("jobs/fit.sh").absolute())
    lint(script)
    monkeypatch.chdir("conf")
    lint(script)
    monkeypatch.setattr("transpile.__version__", "99")
    lint(script)
    assert analysed == [script] * 3


@pytest.mark.parametrize("flag", ["--no-cache", "--fix", "--diff"])
def test_some_runs_keep_nothing(lint, cache_home, flag):
    lint("jobs", flag)
    assert not cache_home.exists()


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_cache_changes_nothing_and_is_mended(lint, cache_home, analysed, seed):
    expected, draw = lint(), random.Random(seed)
    (path,) = cache_files(cache_home)
    data = path.read_bytes()
    at = draw.randrange(20, len(data))
    flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
    path.write_bytes([b"", data[:at], gzip.compress(b"[1, 2]"), *[flipped] * 3][seed])
    assert lint() == expected
    analysed.clear()
    assert lint() == expected and analysed == []


def test_a_cache_that_cannot_be_written_changes_nothing(lint, cache_home):
    write(cache_home, "a file, which stops root too")
    assert lint() == lint("jobs", "--no-cache")


def test_old_files_are_removed(lint, cache_home):
    lint()
    (old,) = cache_files(cache_home)
    os.utime(old, (1e9, 1e9))
    lint("jobs/fit.sh")
    assert not old.exists() and cache_files(cache_home)


def test_the_cache_holds_no_secret(lint, cache_home):
    secret = "Zq81kkPwe72mmNbb4"
    write("jobs/shown.sh", f"export HF_TOKEN={secret}\npython train.py --hf-token {secret} --x\n")
    write("jobs/in_path.sh", f"API_KEY={secret}\nsource /keys/$API_KEY/env.sh\n")
    write("jobs/broken.sh", f"PASSWORD={secret} )\n")
    assert lint() == lint() == lint("jobs", "--no-cache")
    (path,) = cache_files(cache_home)
    text = gzip.decompress(path.read_bytes()).decode()
    assert "jobs/shown.sh" in text and secret not in text
    assert path.stat().st_mode & 0o077 == 0


def start(*arguments, probe="pass", **options):
    code = f"import atexit, sys; {probe}; from transpile.cli.app import main; main()"
    command = [sys.executable, "-c", code, "lint", *arguments]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env, **options)


def test_runs_at_once_agree(lint):
    _, expected, _ = lint("jobs", "--no-cache")
    runs = [start("jobs") for _ in range(3)]
    assert [run.communicate()[0] for run in runs] == [expected] * 3
    assert lint()[1] == expected


def test_a_pipe_is_read_once(lint):
    for _ in range(2):
        run = start("/dev/stdin", "--format", "json", stdin=subprocess.PIPE)
        assert [one["rule"] for one in json.loads(run.communicate("if\n")[0])] == ["syntax-error"]


def test_a_second_run_loads_no_analysis(lint):
    lint()
    run = start("jobs", probe="atexit.register(lambda: print(*sys.modules))")
    loaded = set(run.communicate()[0].splitlines()[-1].split())
    heavy = {f"transpile.{name}" for name in ("model", "packs", "lint.checks", "syntax.nodes")}
    assert "transpile.driver.lint_cache" in loaded and not loaded & heavy
