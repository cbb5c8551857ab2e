"""Command lines that a script suggests itself: usage examples, and the options that it parses."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.verify.goals import instance
from transpile.verify.results import Scenario

_VARIABLE = re.compile(r"([A-Za-z_]\w*)=(.*)")
_READS_A_VALUE = re.compile(r"\$\{?(2|OPTARG)|shift 2|shift\s[^$]*\$\{?1")


def usage_examples(script: nodes.Script, name: str) -> Iterator[Scenario]:
    """From comments such as `# NODES=2 bash run.sh 7B`."""
    pending = ""
    for comment in script.comments:
        text, pending = pending + comment.text.lstrip("#"), ""
        if text.endswith("\\"):
            pending = text[:-1]
            continue
        try:
            words = shlex.split(text, comments=True) if name in text or "$0" in text else []
        except ValueError:
            continue
        places = [n for n, word in enumerate(words) if os.path.basename(word) in (name, "$0")]
        if not places:
            continue
        before, args = words[: places[0]], words[places[0] + 1 :]
        args = args[: next((n for n, w in enumerate(args) if re.match(r"[|&;]|2?>", w)), None)]
        env = {found[1]: found[2] for word in before if (found := _VARIABLE.fullmatch(word))}
        is_command = words[places[0]] != name or {"bash", "sh", "sbatch"} & set(before)
        if (args or env) and is_command and not any(re.match(r"[<\[]", word) for word in args):
            yield Scenario(f"the example on line {comment.span.line}", tuple(args), env)


def parsed_options(script: nodes.Script) -> list[tuple[str, ...]]:
    """One use of each option that a `case` or an `if` in a loop handles."""
    found: dict[str, tuple[str, ...]] = {}
    for loop in walk(script):
        if not isinstance(loop, nodes.While | nodes.For):
            continue
        getopts = isinstance(loop, nodes.While) and "getopts" in loop.condition.span.text
        for arm in walk(loop.body):
            for pattern in _patterns(arm):
                option, value = instance(pattern), str(11 + len(found))
                option = f"-{option}" if getopts and option.isalpha() else option
                if not re.match(r"--?\w", option) or option in ("-h", "--help"):
                    continue
                if pattern.endswith("*"):
                    found.setdefault(option, (f"{option.removesuffix('=')}={value}",))
                else:
                    takes_value = _READS_A_VALUE.search(arm.span.text)
                    found.setdefault(option, (option, value) if takes_value else (option,))
    return list(found.values())


def _patterns(arm: nodes.Node) -> list[str]:
    words: list[nodes.Word] = []
    if isinstance(arm, nodes.CaseArm):
        words += arm.patterns
    for test in walk(arm.condition) if isinstance(arm, nodes.Branch) else ():
        if isinstance(test, nodes.BinaryTest):
            words.append(test.right)
        elif isinstance(test, nodes.Simple):
            pairs = zip(test.words, test.words[1:], strict=False)
            words += [word for before, word in pairs if before.span.text in ("=", "==")]
    return [re.sub("[\"']", "", word.span.text) for word in words]
