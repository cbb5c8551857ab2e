"""Whatever is edited, saved or removed, kept reads give the findings of a new session."""

import random
import time

import pytest
from pygls.workspace import PositionCodec

from transpile.project import Project
from transpile.server.buffers import Buffer
from transpile.server.file_watch import FileWatch
from transpile.server.session import EditorSession

PROGRAM = "import argparse\nfrom options import add\np = argparse.ArgumentParser()\nadd(p)\n"
HYDRA = 'import hydra\n@hydra.main(config_path="conf", config_name="main")\ndef f(c): c.seed\nf()\n'
VERSIONS = {
    "job.sh": [
        'source "$(dirname "$0")/link.sh"\ntorchrun --master_port $PORT train.py --steps 1\n',
        "python app.py db=big steps=1\npython train.py --steps $STEP_COUNT\n",
    ],
    "other.sh": ["python train.py --seed 1\nbash job.sh\n", "python app.py db=small seed=1\n"],
    "env.sh": ["PORT=7000\n", "PORT=70000\n", "if\n"],
    "train.py": [f"{PROGRAM}p.parse_args()\n", f"{PROGRAM}p.parse_known_args()\n"],
    "options.py": [f'def add(p): p.add_argument("--{name}")\n' for name in ("steps", "seed")],
    "app.py": [HYDRA, HYDRA.replace('"main"', '"absent"')],
    "conf/main.yaml": [f"defaults:\n  - db: big\n{key}: 1\n" for key in ("steps", "seed")],
    "conf/db/big.yaml": ["size: 1\n"],
    "conf/db/small.yaml": ["size: 0\n"],
    "README.md": ["Run `STEP_COUNT=1 bash job.sh`.\n", "Run it.\n"],
    "transpile.toml": ["", 'ignore = ["unknown-option"]\n', "ignore = 1\n"],
}


def findings(session):
    session.refresh()
    for buffer in session.waiting():
        session.check(buffer)
    return {uri: (one.reports, one.fault) for uri, one in session.checked.items()}


@pytest.mark.parametrize("seed", range(3))
def test_nothing_stale_is_kept(folder, seed):
    chance, session, seen = random.Random(seed), EditorSession(), set()
    (folder / "conf/db").mkdir(parents=True)
    (folder / "link.sh").symlink_to("env.sh")
    for name, texts in VERSIONS.items():
        (folder / name).write_text(texts[0])
    for name in ("job.sh", "other.sh"):
        session.put(Buffer((folder / name).as_uri(), VERSIONS[name][0], PositionCodec()))
    for _ in range(40):
        name = chance.choice(list(VERSIONS))
        file, text = folder / name, chance.choice(VERSIONS[name])
        step = chance.choice(["type", "type", "save", "save", "close", "remove"])
        if step == "type":
            session.put(Buffer(file.as_uri(), text, PositionCodec()))
        elif step == "save":
            file.write_text(text)
        elif step == "close" and name != "job.sh":
            session.close(file.as_uri())
        else:
            file.unlink(missing_ok=True)
        fresh = EditorSession()
        fresh.buffers = session.buffers
        kept = findings(session)
        assert kept == findings(fresh), (step, name)
        seen.update(one.rule for reports, _ in kept.values() for one in reports)
    assert seen


def test_an_edit_of_a_script_does_not_read_its_program_again(folder, monkeypatch):
    session, uri = EditorSession(), (folder / "job.sh").as_uri()
    monkeypatch.setattr("transpile.server.file_watch._is_changed_since", lambda *_: False)

    def interface(text):
        script = session.check(Buffer(uri, text, PositionCodec()))
        session.put(Buffer(uri, text + "\n", PositionCodec()))
        session.refresh()
        return script.context.command_lines[0].callee.interface

    assert interface("python train.py\n") is interface("python train.py --name a\n")


@pytest.mark.parametrize(
    ("meanwhile", "changed"),
    [
        (lambda folder: (folder / "train.py").unlink(), {"train.py"}),
        (lambda folder: (folder / "train.py").write_text("pass"), {"train.py"}),
        (lambda folder: (folder / "job.log").write_text("step 1"), set()),
    ],
)
def test_a_change_during_a_lint_counts_if_it_matters(folder, meanwhile, changed):
    project, watch, started = Project(), FileWatch(), time.time()
    project.is_file(folder / ("train.py" if changed else "absent.py"))
    meanwhile(folder)
    watch.add(project, started)
    assert {path.name for path in watch.take_changed({})} == changed
