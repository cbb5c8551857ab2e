"""Finding what to cut from a string, so that a setting leaves it and the rest stays sound."""

import re
from collections.abc import Sequence

from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.syntax.source import Span

_VALUE = r"""(?:\\"[^"\n]*\\"|'[^'\n]*'|(?:\$\{[^{}\s]*\}|\$\w+|[\w.,:^=/+@-])*)"""
_ASSIGNED = re.compile(rf"""(?:={_VALUE})?(?=[\s;&"']|\\\n|\Z)""")
_FORWARDED = re.compile(r"(?<![\w-])(?:-x|-e|--env) +\Z")
_END_OF_COMMAND = re.compile(r""" *(?:(;|&&|\n)(?:\s|\\\n)*|(?=["'](?:[\s;)]|\Z)))""")
_OPENS_COMMAND = re.compile(r"""(?:[= ]["']|(?<!;);|(&&))(?:\s|\\\n)*\Z""")
_OPENS_BLOCK = re.compile(r"(?:\b(?:then|do|else)|[{()&|\\])\s*\Z")
_LOOK_BACK = 200
_MEMBER = re.compile(r"""(\\?")\w+\1 *: *(?:\1[^"\n]*?\1|\w+)(?=\s*[,}])""")
_COMMA = re.compile(r"\s*,\s*")


def assignment(setting: Occurrence) -> Span | None:
    """`NAME` or `NAME=value`, if it is plain where the value ends."""
    source, start, end = setting.span
    found = _ASSIGNED.match(source.text, end)
    if found is None or (found[0] == "=" and source.text.startswith(('"', "'"), found.end())):
        return None
    return Span(source, start, found.end())


def with_option(setting: Span) -> Span | None:
    """With the `-x` or `-e` that forwards it."""
    found = _FORWARDED.search(_before(setting))
    return found and setting._replace(start=setting.start - len(found[0]))


def command_cut(command: Span) -> tuple[Span, str] | None:
    """What to cut to take a command out of shell text, and what must stand in its place."""
    ending = _END_OF_COMMAND.match(command.source.text, command.end)
    if ending is None:
        return None
    before = _before(command)
    if opening := _OPENS_COMMAND.search(before):
        is_free = not opening[1] or ending[1] == "&&"
    else:
        is_free = before.rstrip(" \t").endswith("\n") and not _OPENS_BLOCK.search(before)
    return (command._replace(end=ending.end()), "") if is_free and ending[1] else (command, ":")


def _before(span: Span) -> str:
    return span.source.text[max(0, span.start - _LOOK_BACK) : span.start]


def json_member(setting: Occurrence) -> Span | None:
    """`"NAME": "value"`, as in the `env_vars` of Ray's runtime environment."""
    source, start, _ = setting.span
    start -= 2 if source.text.endswith('\\"', 0, start) else 1
    found = _MEMBER.match(source.text, start)
    return found and Span(source, *found.span())


def member_cuts(members: Sequence[Span]) -> list[Span]:
    """Each run of neighbours, with one of the commas beside it."""
    runs: list[Span] = []
    for member in sorted(members, key=lambda one: one.start):
        if runs and _COMMA.fullmatch(member.source.text, runs[-1].end, member.start):
            runs[-1] = runs[-1]._replace(end=member.end)
        else:
            runs.append(member)
    cuts = []
    for run in runs:
        ahead = run.source.text[: run.start].rstrip()
        if comma := _COMMA.match(run.source.text, run.end):
            cuts.append(run._replace(end=comma.end()))
        else:
            cuts.append(run._replace(start=len(ahead.removesuffix(","))))
    return cuts
