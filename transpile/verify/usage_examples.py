"""Command lines that a script suggests itself: usage examples, and the options that it parses."""

import os
import re
import shlex
from collections.abc import Iterator

from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, plain_text
from transpile.verify.branch_inputs import pattern_example
from transpile.verify.results import Scenario

_VARIABLE = re.compile(r"([A-Za-z_]\w*)=(.*)")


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


def parsed_options(index: ScriptIndex) -> list[tuple[str, ...]]:
    """One use of each option that a `case` or an `if` in a loop handles."""
    found: dict[str, tuple[str, ...]] = {}
    for loop in index.nodes:
        if not isinstance(loop, nodes.While | nodes.For):
            continue
        getopts = isinstance(loop, nodes.While) and index.holds(loop.condition, "getopts")
        for arm in walk(loop.body):
            for pattern in _patterns(arm):
                option, value = pattern_example(pattern), str(11 + len(found))
                option = f"-{option}" if getopts and option.isalpha() else option
                if not re.match(r"--?\w", option) or option in ("-h", "--help"):
                    continue
                if pattern.endswith("*"):
                    found.setdefault(option, (f"{option.removesuffix('=')}={value}",))
                else:
                    found.setdefault(option, (option, value) if _takes_value(arm) else (option,))
    return list(found.values())


def _takes_value(arm: nodes.Node) -> bool:
    """Does it read `$2` or `$OPTARG`, shift two words, or read `$1` after a shift?"""
    shifted = False
    for node in walk(arm):
        if isinstance(node, nodes.Simple) and command_name(node) == "shift":
            if list(map(plain_text, node.words[1:])) == ["2"]:
                return True
            shifted = True
        elif isinstance(node, nodes.Param):
            if node.name in ("2", "OPTARG") or (shifted and node.name == "1"):
                return True
            shifted = False
    return False


def _patterns(arm: nodes.Node) -> list[str]:
    words: list[nodes.Word] = []
    if isinstance(arm, nodes.CaseArm):
        words += arm.patterns
    for test in walk(arm.condition) if isinstance(arm, nodes.Branch) else ():
        if isinstance(test, nodes.BinaryTest):
            words.append(test.right)
        elif isinstance(test, nodes.Simple):
            pairs = zip(test.words, test.words[1:], strict=False)
            words += [word for before, word in pairs if plain_text(before) in ("=", "==")]
    return [re.sub("[\"']", "", word.span.text) for word in words]
