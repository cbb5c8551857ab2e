import os
from pathlib import Path

import pytest

from transpile.driver.files.script_search import find_scripts, is_script


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, text="true\n"):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def places(*paths):
    scripts, errors = find_scripts(map(Path, paths))
    assert not errors
    return [str(script.relative) for script in scripts]


def test_search_mirrors_a_folder_and_skips_what_is_not_the_users():
    make("t/b.sh", "t/a.pbs", "t/deep/c.slurm", "t/notes.txt", "t/.git/hook.sh")
    make("t/env/pyvenv.cfg", "t/env/bin/activate.sh")
    make("t/launch", text="#!/bin/bash\n")
    os.symlink("..", "t/deep/loop")
    os.mkfifo("t/pipe.sh")
    assert places("t") == ["a.pbs", "b.sh", "launch", "deep/c.slurm"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("#!/bin/sh", True),
        ("#! /bin/bash -l\r\n", True),
        ("#!/usr/bin/env -S bash -e\n", True),
        ("\ufeff#!/usr/bin/env bash\n", True),
        ("#!/bin/zsh\n", False),
        ("#!/opt/bash/python\n", False),
        ("#!/usr/bin/env python3\n", False),
        ("", False),
    ],
)
def test_shebangs(line, expected):
    make("job", text=line)
    assert is_script(Path("job")) is expected


def test_a_script_is_found_once():
    make("t/a.sh")
    assert places("t", "t/a.sh", "t/../t/a.sh") == ["a.sh"]


def test_namesakes_keep_their_folders():
    make("t/a/run.sh", "t/b/run.sh", "t/b/other.sh")
    assert places("t/a/run.sh", "t/b/other.sh") == ["run.sh", "other.sh"]
    assert places("t/a/run.sh", "t/b/run.sh") == ["a/run.sh", "b/run.sh"]


def test_a_folder_without_scripts_is_an_error():
    make("t/notes.txt")
    scripts, errors = find_scripts([Path("t")])
    assert scripts == []
    assert list(map(str, errors)) == ["t: error: no shell scripts in this folder"]
