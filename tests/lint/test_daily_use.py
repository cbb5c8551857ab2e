"""The flags for CI and editors: --fail-on, --format concise and --stdin-filename."""

import io
import json
from pathlib import Path

import pytest


@pytest.fixture
def piped(lint, monkeypatch):
    def run(text, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return lint("-", *options)

    return run


@pytest.mark.parametrize(
    ("word", "level", "status"),
    [("OLD", "error", 0), ("OLD", "warning", 1), ("BAD", "error", 1), ("MEH", "warning", 0)],
)
def test_fail_on_changes_the_status_and_hides_nothing(lint, word, level, status):
    Path("run.sh").write_text(f"train {word}\n")
    outcome = lint("run.sh", "--select", "all", "--fail-on", level)
    assert outcome.status == status and word in outcome.out


def test_fail_on_in_the_settings_yields_to_the_flag(lint):
    Path("run.sh").write_text("train OLD\n")
    Path("transpile.toml").write_text('fail-on = "error"\n')
    assert (lint("run.sh").status, lint("run.sh", "--fail-on", "warning").status) == (0, 1)


@pytest.mark.parametrize("setting", ['fail-on = "never"', "markdown = 1", "python = []"])
def test_a_setting_of_the_wrong_kind_is_wrong_usage(lint, setting):
    Path("run.sh").write_text("train\n")
    Path("transpile.toml").write_text(setting)
    outcome = lint("run.sh")
    assert outcome.status == 2 and f"`{setting.split()[0]}` must be" in outcome.err


def test_concise_gives_one_line_for_each_finding(lint):
    Path("run.sh").write_text("train OLD\n  train BAD\n")
    assert lint("run.sh", "--format", "concise").out.splitlines() == [
        "run.sh:1:7: warning: old word [old]",
        "run.sh:2:9: error: bad word (when $1 is x) [bad]",
    ]


def test_standard_input_takes_the_settings_and_baseline_of_its_name(lint, piped):
    Path("sub").mkdir()
    Path("sub/transpile.toml").write_text('ignore = ["old"]\nbaseline = "known.json"\n')
    Path("sub/run.sh").write_text("train BAD\n")
    lint("sub", "--write-baseline")
    text = "train OLD\ntrain BAD\nserve BAD\n"
    outcome = piped(text, "--stdin-filename", "sub/run.sh", "--format", "json")
    assert [(one["path"], one["line"]) for one in json.loads(outcome.out)] == [("sub/run.sh", 3)]


def test_repairs_of_standard_input_leave_the_named_file_alone(piped):
    Path("run.sh").write_text("saved OLD\n")
    assert piped("train OLD\n", "--stdin-filename", "run.sh", "--fix").out == "train NEW\n"
    assert Path("run.sh").read_text() == "saved OLD\n"


def test_excluded_input_comes_back_unchanged(piped):
    Path("transpile.toml").write_text('exclude = ["run.sh"]\n')
    outcome = piped("train OLD\n", "--stdin-filename", "run.sh", "--fix")
    assert (outcome.status, outcome.out) == (0, "train OLD\n")


@pytest.mark.parametrize("flag", ["--stdin-filename", "--python"])
def test_a_flag_that_cannot_apply_is_wrong_usage(lint, flag):
    Path("run.sh").write_text("train\n")
    outcome = lint("run.sh", flag, "absent")
    assert outcome.status == 2 and flag in outcome.err


def test_an_empty_script_is_reported_only_if_it_is_named(lint):
    Path("env.sh").write_text("\n")
    assert (lint(".").status, lint("env.sh").status) == (0, 1)


def test_sarif_doubles_literal_braces(lint):
    Path("run.sh").write_text("A=${HOME}\ntrain BAD\n")
    (result,) = json.loads(lint("run.sh", "--format", "sarif").out)["runs"][0]["results"]
    assert result["message"]["text"].startswith("bad word ${{HOME}}")
