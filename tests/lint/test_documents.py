"""Shell blocks in Markdown files, under the real rules."""

import pytest

from transpile import api

FAULT = "torchrun --nprocs-per-node 8 train.py"


@pytest.fixture
def places(tmp_path):
    def run(text, encoding="utf-8"):
        path = tmp_path / "guide.md"
        path.write_bytes(text.encode(encoding))
        (linted,) = api.lint(path, fix="unsafe")
        assert linted.repaired is None and not any(one.fix for one in linted.reports)
        return [(one.rule, one.place.line, one.place.column) for one in linted.reports]

    return run


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        (f"# Title\n\n```bash\n{FAULT}\n```\n", 4, 10),
        (f"1. Start:\n\n   ~~~Shell title=x\n   {FAULT}\n   ~~~\n", 4, 13),
        (f"> ```sh\n> {FAULT}\n> ```\n", 2, 12),
        (f"```console\n$ ls\nit's empty\n$ {FAULT}\n```\n", 4, 12),
        (f"```\n#!/bin/bash\n{FAULT}\n```\n", 3, 10),
        (f"```bash\nif <ready>\n```\n\n```bash\n{FAULT}", 6, 10),
    ],
)
def test_a_finding_stands_at_the_documents_own_place(places, text, line, column):
    expected = [("launcher-flag-typo", line, column)]
    assert places(text) == expected
    assert places(text.replace("\n", "\r\n"), "utf-8-sig") == expected
    assert places(text, "utf-16") == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"Do not run `{FAULT}`.\n\n```python\n{FAULT}\n```\n",
        "```bash\nfor size in 7b 13b; do\n```\n",
        "```bash\ntorchrun train.py --data <your data> --save $SAVE/x\n```\n",
        "```bash\n--lr 1e-4 \\\n--bf16\n```\n",
        "```bash\n--lr 1e-4\n--bf16\n```\n",
        "```shell\nsize = 7\n```\n",
        "```sh\nconda activate llm\npython pretrain_gpt.py --num-layers 2 ...\n```\n",
    ],
)
def test_prose_other_languages_and_pieces_of_scripts_pass(places, text):
    assert places(text) == []


def test_a_whole_script_gets_its_syntax_error(places):
    assert places("Run:\n```bash\n#!/bin/bash\nfi\n```\n") == [("syntax-error", 4, 1)]


def test_a_document_past_the_limit_is_refused(places):
    assert places("```sh\nls\n```\n" * 501) == [("unreadable-file", 1, 1)]


def test_a_folder_is_searched_for_documents_only_if_the_settings_ask(tmp_path):
    (tmp_path / "run.sh").write_text("ls\n")
    (tmp_path / "guide.md").write_text(f"```bash\n{FAULT}\n```\n")
    assert [len(one.reports) for one in api.lint(tmp_path)] == [0]
    (tmp_path / "transpile.toml").write_text("markdown = true\n")
    assert [len(one.reports) for one in api.lint(tmp_path)] == [1, 0]
