"""A Hydra list or dictionary that the shell takes apart."""

from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.text._hydra import bare_text, hydra_runs
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.syntax import nodes

_BRACES = re.compile(r"=.*\{[^{}]*:[^{}]*,.*\}")


@rule("hydra-list-split-by-shell", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """The shell splits a Hydra list or dictionary into several words.

    `key=[a, b]` is cut at the blank, and brace expansion turns `key={a:1,b:2}` into `key=a:1
    key=b:2`. Quote the whole override.
    """
    for run in hydra_runs(subject):
        for option in run.overrides:
            text, word = bare_text(option.values[0]), option.words[0].word
            parts = word.parts if word else ()
            unquoted = "".join(p.text if isinstance(p, nodes.Literal) else "_" for p in parts)
            if text.startswith(("[", "{")) and sum(map(text.count, "[{")) > sum(
                map(text.count, "]}")
            ):
                fault = f"the value of `{option.name}` is cut at a blank, and Hydra rejects it"
            elif _BRACES.search(unquoted):
                fault = f"brace expansion turns the dictionary `{option.name}` into several values"
            else:
                continue
            yield run.finding(subject, option.words[0], fault, "quote the whole override")
