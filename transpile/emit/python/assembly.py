"""Join a translated script, its imports and its helpers into the text of one file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePath

from transpile.emit.python import scopes, tidying
from transpile.emit.python.bundle import bundle, helper_names
from transpile.emit.python.code import (
    MARK,
    PROVIDED,
    concat,
    string,
    write_to,
)
from transpile.emit.python.docstring import docstring, handles_help
from transpile.emit.python.naming import MODULES, reserved_names
from transpile.emit.python.placement import Draft
from transpile.emit.python.tree import Line, Suite, pieces_of_code, render
from transpile.model.job import Job

_OWN_NAMES = {
    "argv#": "argv",
    "given#": "given",
    "status#": "status",
    "args#": "args",
    "main#": "main",
    "SCRIPT_NAME#": "SCRIPT_NAME",
    "Args#": "Args",
}
_STANDARD_LIBRARY_FIRST = """import sys

if __name__ == "__main__":  # a select.py beside this file must not replace Python's own
    sys.path.append(sys.path.pop(0))"""


@dataclass(frozen=True)
class PythonOptions:
    python: str | None = None  # the interpreter for the #! line
    helpers_from: str | None = None  # the module to import the helpers from, or else copy them in
    traced: bool = False  # mark statements with their origins, for `tree.take_origins`


def assemble(job: Job, draft: Draft, options: PythonOptions) -> str:
    t = draft.translator
    texts = [
        Line(f"{write_to(key)} = {concat(text + chr(10), block=True).code}")
        for text, key in t.shell_functions.items()
    ]
    module: Suite = [
        *draft.constants,
        Line(),
        *t.preamble,
        *texts,
        Line(),
        *draft.functions,
        draft.main,
    ]
    if "SCRIPT_NAME#" in scopes.keys_in(module):
        name = string(PurePath(job.script.source.name).name)
        module[:0] = [Line(f"{write_to('SCRIPT_NAME#')} = {name.code}"), Line()]
    tidying.trim_blank_lines(module)
    used = {
        key
        for code in pieces_of_code(module)
        for sign, key in MARK.findall(code)
        if sign == PROVIDED
    }
    helpers = bundle(sorted((used | t.features | {"launch"}) & helper_names()))
    imports = _imports(helpers.imports, used)
    taken = set(re.findall(r"(?m)^(?:def |class )?(\w+)", helpers.code)) | set(
        re.findall(r"\w+", " ".join(imports))
    )
    fixed = _OWN_NAMES | {key: key for key in t.shared_globals}
    unread = {
        one.name
        for one in t.variables.by_key.values()
        if one.starts_empty and one.writes and one.mentions[0].writes
    }
    description = docstring(job, t.argument_names, unread)
    scopes.spell_names(
        module,
        fixed,
        draft.upper,
        draft.module_level,
        taken - {"from", "import", "collections", "abc", "typing"} | reserved_names(),
    )
    usage = "" if handles_help(job) else ", __doc__"
    imports, others = _own_and_other_imports(imports, used | {"sys"})
    below = ["\n\n# Helpers\n", *others, "\n", helpers.code]
    if options.helpers_from:
        imports, below = [*imports, *_shared_import(options.helpers_from, used)], []
    lines = [
        f"#!{options.python or '/usr/bin/env python3'}",
        *[description + "\n" if line == "\0" else line for line in draft.head],
        "",
        imports[0],
        "",
        _STANDARD_LIBRARY_FIRST,
        "",
        *[line for line in imports[1:] if line != "import sys"],
        "",
        *render(module, traced=options.traced),
        *below,
        f'\n\nif __name__ == "__main__":\n    sys.exit(launch(main{usage}))\n',
    ]
    return "\n".join(lines)


def _own_and_other_imports(imports: list[str], used: set[str]) -> tuple[list[str], list[str]]:
    """Those that the script's own code needs go on top; the helpers keep theirs with them."""
    own, others = imports[:1], list[str]()
    for line in imports[1:]:
        start, _, listed = line.partition("import ")
        for group, wanted in ((own, True), (others, False)):
            if names := [name for name in listed.split(", ") if (name in used) == wanted]:
                group.append(f"{start}import {', '.join(names)}")
    return own, ["# ruff: noqa: E402", *others]


def _shared_import(module: str, used: set[str]) -> list[str]:
    helpers = ", ".join(sorted((used | {"launch"}) & helper_names()))
    return [
        "",
        "sys.dont_write_bytecode = True  # leave no __pycache__ beside the launcher",
        f"from {module} import {helpers}  # noqa: E402",
    ]


def _imports(for_helpers: tuple[str, ...], used: set[str]) -> list[str]:
    future, *lines = [line for line in for_helpers if line]
    modules = {line for line in lines if line.startswith("import ")} | {
        f"import {name}" for name in used & MODULES
    }
    members: dict[str, set[str]] = {"typing": {"NamedTuple"}} if "NamedTuple" in used else {}
    for line in lines:
        if found := re.fullmatch(r"from (\S+) import (.+)", line):
            members.setdefault(found[1], set()).update(found[2].split(", "))
    return [
        future,
        *sorted(modules),
        *[f"from {name} import {', '.join(sorted(members[name]))}" for name in sorted(members)],
    ]
