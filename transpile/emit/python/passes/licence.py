"""Keep a licence at the top even if it touches the first command, and drop what is void there."""

import re
from itertools import dropwhile, takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_OPENS = re.compile(r"(?i)#\W*(copyright|\(c\)|spdx-|licensed |this source code|coding[:=]|/bin/)")
# The launcher has a #! line of its own, and is always UTF-8.
_VOID = re.compile(r"#[! ]*/(usr/)?bin/(env +)?\w+\s*$|#[ *-]*(en)?coding[:=] *[\w-]+[ *-]*$")
_GOES_ON = re.compile(r"(?i)licen[cs]e|rights reserved|warrant|source tree|the software")


def lift_licence(module: py.LauncherModule, variables: Variables) -> None:
    _lift(module)
    module.heading = [
        one
        for one in module.heading
        if not (isinstance(one, py.CommentLine) and _VOID.match(one.text))
    ]


def _lift(module: py.LauncherModule) -> None:
    body = module.main.body
    following = dropwhile(lambda one: not isinstance(one, py.CommentLine), body)
    gap = takewhile(lambda one: not py.is_code(one), following)
    comments = [one for one in gap if isinstance(one, py.CommentLine)]
    if not any(_OPENS.match(one.text) for one in comments):
        return
    legal = [one for one in comments if _OPENS.match(one.text) or _GOES_ON.search(one.text)]
    start, end = body.index(comments[0]), body.index(legal[-1]) + 1
    while end < len(body) and _is_rule(body[end]):
        end += 1
    module.heading += [py.BlankLine(), *body[start:end]]
    del body[start:end]


def _is_rule(statement: py.Statement) -> bool:
    """Is it a comment without words, such as the bottom of a box?"""
    return isinstance(statement, py.CommentLine) and not re.search(r"\w", statement.text)
