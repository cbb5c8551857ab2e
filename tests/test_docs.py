"""The manual's commands run, its examples are real, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from transpile.cli.app import main
from transpile.cli.commands import app
from transpile.verify import sandbox
from transpile.verify.results import SandboxUnavailable

SUBCOMMANDS = [command.name for command in app.registered_commands]
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A fenced block, with the paragraph ahead of it.
BLOCK = re.compile(r"(?P<lead>(?:.+\n)*)\n```(?P<kind>\w*)\n(?P<body>(?s:.*?))```")
PLACEHOLDER = re.compile(r"\[|\.\.\.|\w\|\w|(?<![\w=])[A-Z]{2,}(?![\w=])")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"```.*?```", "", read(page), flags=re.S)


def commands(page):
    """Those in blocks, then those in running text."""
    blocks = [
        one["body"]
        for one in BLOCK.finditer(read(page))
        if one["kind"] in ("sh", "bash", "text", "")
    ]
    lines = re.sub(r"\\\n|\n +(?=\[|--to )", " ", "".join(blocks)).splitlines()
    lines += re.findall(r"`([^`]+)`", prose(page))
    parts = [part for line in lines for part in re.split(r" && | \\?\| ", line)]
    return list(dict.fromkeys(part.strip().removeprefix(".venv/bin/") for part in parts))


def run(capfd, words):
    with pytest.raises(SystemExit) as stopped:
        main(words)
    return stopped.value.code, *capfd.readouterr()


def has_sandbox():
    try:
        sandbox.require()
    except SandboxUnavailable:
        return False
    return True


@pytest.fixture
def scratch(tmp_path, monkeypatch, page):
    """The fixtures, the names that examples use for a reader's files, and the page's own files."""
    monkeypatch.chdir(tmp_path)
    for folder in ("scripts", "family", "expected/python", "lint/unknown-option"):
        shutil.copytree(ROOT / "fixtures" / folder, f"fixtures/{folder}")
    for name in ("job.sh", "train.sh", "jobs/a.sh", "jobs/b.sh", "scripts/a.sh", "scripts/b.sh"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("#!/bin/bash\ntorchrun --nproc_per_node 2 pretrain.py --day `date`\n")
    for block in BLOCK.finditer(read(page)):
        if named := re.search(r"`([\w/]+\.(?:sh|toml))`:$", block["lead"]):
            Path(named[1]).parent.mkdir(exist_ok=True)
            Path(named[1]).write_text(block["body"])


@each_page
def test_commands_run(page, scratch, capfd):
    for command in commands(page):
        if not command.startswith("transpile "):
            continue
        words = shlex.split(command, comments=True)[1:]
        name = words[:1] if words[0] in SUBCOMMANDS else []
        only_named = len(words) == 1 and (name or words[0].startswith("-"))
        if only_named or PLACEHOLDER.search(" ".join(words)):
            known = re.findall(r"--[\w-]+", run(capfd, [*name, "--help"])[1])
            assert set(re.findall(r"--\w[\w-]*", command)) <= set(known), command
        elif "verify" not in command or has_sandbox():
            status, out, errors = run(capfd, words)
            may_differ = name in (["lint"], ["diff"]) or {"--diff", "--check"} & set(words)
            assert status in ((0, 1) if may_differ else (0,)), f"{command}\n{out}{errors}"
            assert "error:" not in errors and "unreadable-file" not in out, command


@each_page
def test_set_up_commands_exist(page):
    for name in re.findall(r"(?:^|`|&& )((?:scripts|benchmarks)/[a-z-]+)[` \n]", read(page), re.M):
        assert os.access(ROOT / name, os.X_OK), name


@pytest.mark.parametrize("page", [ROOT / "README.md"])
def test_the_readme_shows_real_output(page, scratch, capfd):
    finding = next(one["body"] for one in BLOCK.finditer(read(page)) if one["kind"] == "text")
    assert finding in run(capfd, ["lint", "fixtures/lint/unknown-option/bad.sh"])[1]
    assert run(capfd, ["train.sh"])[0] == 0
    rows, shown = (one["body"] for one in BLOCK.finditer(read(page)) if one["kind"] == "python")
    code = Path("train.py").read_text()
    assert shown in code and f"It is {len(code.splitlines())} lines long" in read(page)
    assert run(capfd, ["fold", "fixtures/family", "-o", "folded"])[0] == 0
    assert rows in Path("folded/pretrain.py").read_text()
    for command in commands(page):
        if command.startswith("folded/"):
            environment = {**os.environ, "LAUNCH_DRY_RUN": "1"}
            assert b"7b" in subprocess.check_output(command, shell=True, env=environment)


@pytest.mark.parametrize("page", [ROOT / "docs/inspect.md"])
def test_the_summary_shown_is_real(page, scratch, capfd):
    shown = next(one for one in BLOCK.finditer(read(page)) if one["lead"].endswith("prints:\n"))
    assert run(capfd, ["inspect", "run.sh"])[1] == shown["body"]


@pytest.mark.parametrize("page", [ROOT / "docs/diff.md"])
def test_the_differences_shown_are_real(page, scratch, capfd):
    shown = [one for one in BLOCK.finditer(read(page)) if one["lead"].endswith("prints:\n")]
    assert len(shown) == 2
    for block in shown:
        command = re.search(r"`transpile (.*)`", block["lead"])[1]
        assert run(capfd, command.split())[1] == block["body"]


@pytest.mark.parametrize("page", [ROOT / "docs/api.md"])
def test_the_api_examples_run(page, scratch):
    blocks = [one["body"] for one in BLOCK.finditer(read(page)) if one["kind"] == "python"]
    code = "\n".join(one for one in blocks if "api.verify" not in one or has_sandbox())
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    assert b"written" in subprocess.check_output([sys.executable, "-c", code], env=environment)


@pytest.mark.parametrize("command", ["job.sh", *SUBCOMMANDS])
def test_every_flag_is_documented(command, capfd):
    manual = "".join(map(read, PAGES))
    usage = run(capfd, [command, "--help"])[1]
    assert [
        flag for flag in re.findall(r"--\w[\w-]*\w(?=\s\s| [A-Z<])", usage) if flag not in manual
    ] == []


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(path), re.M)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, target


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


@pytest.mark.parametrize("page", [ROOT / "docs/architecture.md"])
def test_the_guide_follows_a_real_conversion(page, scratch, capfd):
    assert run(capfd, ["job.sh"])[0] == 0
    shown = next(one["body"] for one in BLOCK.finditer(read(page)) if one["kind"] == "python")
    assert shown in Path("job.py").read_text()


def test_the_guide_names_real_files():
    files = [f"/{path.relative_to(ROOT)}" for path in ROOT.glob("t[re]*/**/*.py")]
    named = re.findall(r"`([a-z_/]+\.py)`", prose(ROOT / "docs/architecture.md"))
    missing = [name for name in named if not any(file.endswith(f"/{name}") for file in files)]
    assert missing == ["emit/toy.py"]


@pytest.mark.parametrize("page", [ROOT / "docs/architecture.md"])
def test_the_guides_examples_work(page, capsys):
    scope = {}
    for example in re.findall(r"(?ms)^ *```python\n( *from .*?)^ *```", read(page)):
        exec(textwrap.dedent(example), scope)
    assert "trim_start(" in capsys.readouterr().out
    py = scope["py"]
    assert scope["constant_basename"](py.call("basename", py.string("a/b"))).constant == "b"
    job = scope["analyze"](scope["parse_text"]("\npython train.py\n"))
    assert scope["ToyTarget"]().emit(job, scope["EmitOptions"]()).code == "2: train.py\n"
