import json
from pathlib import Path

import pytest

USE = ("--baseline", "known.json")
WRITE = (*USE, "--write-baseline")


def test_only_new_findings_are_reported(found, monkeypatch):
    assert found("echo BAD\n", *WRITE, path="a/run.sh") == []
    moved = "true\n  echo  BAD\necho BAD\nls BAD\n"
    assert found(moved, *USE, path="a/run.sh") == [(3, "bad"), (4, "bad")]
    assert found("echo BAD\n", *USE) == [(1, "bad")]
    Path("transpile.toml").write_text('baseline = "known.json"\n')
    monkeypatch.chdir("a")
    assert found("echo BAD\n") == []


def test_writing_keeps_what_was_not_checked(found):
    for name in ("a.sh", "b.sh", "c.sh"):
        found("echo BAD OLD\n", *WRITE, path=name)
    Path("c.sh").unlink()
    found("true\n", *WRITE, "--select", "old", path="a.sh")
    entries = json.loads(Path("known.json").read_text())["findings"]
    kept = [(one["path"], one["rule"]) for one in entries]
    assert kept == [("a.sh", "bad"), ("b.sh", "bad"), ("b.sh", "old")]


def test_a_secret_does_not_reach_the_fingerprint(found):
    found("HF_TOKEN=madeup123 run BAD\n", *WRITE)
    assert found("HF_TOKEN=another45678 run BAD\n", *USE) == []


def test_an_older_baseline_still_knows_a_line_that_it_masked_otherwise(found):
    entry = {"path": "run.sh", "rule": "bad", "fingerprint": "of `run --sort-key *** BAD`"}
    Path("known.json").write_text(json.dumps({"format": 1, "findings": [entry]}))
    assert found("run --sort-key loss BAD\nrun --other-key a BAD\n", *USE) == [(2, "bad")]
    assert found("run BAD\n", *USE) == [(1, "bad")]
    found("echo BAD\n", *WRITE, path="other.sh")
    assert found("run --sort-key loss BAD\n", *USE) == []
    found(None, *WRITE, path=".")
    assert found("run --other-key a BAD\n", *USE) == [(1, "bad")]


@pytest.mark.parametrize("text", ["notes", "[]", '{"format": 2, "findings": []}', '{"format": 1}'])
def test_another_file_is_not_overwritten(lint, text):
    Path("known.json").write_text(text)
    Path("run.sh").write_text("echo BAD\n")
    assert lint("run.sh", *WRITE).status == 2
    assert Path("known.json").read_text() == text
