from pathlib import Path

import pytest

from transpile.diagnostics import ScriptError
from transpile.driver.files.output_names import Namer
from transpile.driver.files.script_search import InputScript
from transpile.emit.header import add_header
from transpile.emit.target import load_target
from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse
from transpile.syntax.source import Source


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def choose(name, text="true"):
    reserved = load_target("python").reserved_names(analyze(parse(Source(name, text))))
    namer = Namer(Path("out"), ".py")
    return namer.choose(InputScript(Path("src", name), Path(name)), reserved).name


def make(*names, text="x = 1\n"):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.mark.parametrize(
    ("name", "others", "expected"),
    [
        ("run.sh", ["src/run.yaml", "src/run/log.txt"], "run.py"),
        ("llama-3.1.sh", [], "llama-3.1.py"),
        ("run_v1.5", [], "run_v1.5.py"),
        ("run.sh", ["src/run.py"], "run_launcher.py"),
        ("run.sh", ["out/run.py"], "run_launcher.py"),
        ("run.sh", ["src/run/main.py"], "run_launcher.py"),
        ("run.py", [], "run_launcher.py"),
        ("profile.sh", [], "profile_launcher.py"),
        ("parser.sh", [], "parser_launcher.py"),
        ("deepspeed.sh", [], "deepspeed_launcher.py"),
        ("run.sh", ["src/run.slurm"], "run_sh.py"),
        ("run.slurm", ["src/run.sh"], "run_slurm.py"),
        ("run.sh", ["src/run.py", "src/run_launcher.py"], "run_sh.py"),
        ("run.sh", ["src/run.py", "src/run_launcher.sh"], "run_sh.py"),
    ],
)
def test_names_are_as_documented_and_stable(name, others, expected):
    make(f"src/{name}", *others)
    assert choose(name) == expected
    make(f"out/{expected}", text=add_header("#!python\n", name))
    assert choose(name) == expected


def test_a_started_program_keeps_its_name_even_if_absent():
    assert choose("train.sh", "python train.py") == "train_launcher.py"


def test_an_earlier_name_is_kept_when_a_better_one_comes_free():
    make("out/run_launcher.py", text=add_header("#!python\n", "run.sh"))
    assert choose("run.sh") == "run_launcher.py"


def test_the_output_of_another_script_is_left_alone():
    make("out/run.py", text=add_header("#!python\n", "run.slurm"))
    assert choose("run.sh") == "run_launcher.py"


def test_a_broken_link_is_left_alone():
    Path("out").mkdir()
    Path("out/run.py").symlink_to("nowhere")
    assert choose("run.sh") == "run_launcher.py"


def test_no_free_name_is_an_error():
    make("src/run.py", "src/run_launcher.py", "src/run_sh.py", "src/run_sh_launcher.py")
    with pytest.raises(ScriptError, match="every name"):
        choose("run.sh")
