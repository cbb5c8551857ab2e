"""Decide which variables are constants, globals and locals, and how each starts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from transpile.emit.python import reads, scopes, tidying
from transpile.emit.python.code import (
    Expr,
    call,
    write_to,
)
from transpile.emit.python.context import Translator
from transpile.emit.python.tree import Compound, Line, Suite
from transpile.emit.python.variables import Kind


@dataclass
class Draft:
    translator: Translator
    head: list[str]
    constants: Suite
    functions: Suite
    main: Compound
    module_level: set[str]
    upper: set[str]


def place_variables(t: Translator, head: list[str], above: Suite, main: Compound) -> Draft:
    variables, body = t.variables.by_key, main.clauses[0].body
    defined = [one for one in above if isinstance(one, Compound)]
    settled = {
        key
        for key, one in variables.items()
        if one.kind is Kind.STR
        and not one.starts_empty
        and not one.shadowed_in
        and not t.variables.has_sources
    }
    for one in (main, *defined):
        tidying.gather_reexports(one.clauses[0].body, settled)
    fixed = scopes.keys_in(t.preamble) | {scopes.name_of(one) for one in defined}
    fixed |= {"SCRIPT_NAME#", *t.shell_functions.values()}
    flow = scopes.Flow(defined)

    def first_value(key: str) -> Expr:
        variable = variables.get(key)
        if variable is None:
            return {"parser#": call("Getopts"), scopes.STATUS: Expr("0")}.get(key, Expr("None"))
        if variable.kind is Kind.INT:
            t.misfits.add(key)
        if (
            variable.kind is Kind.TABLE
            and not variable.starts_empty
            and (
                t.variables.has_sources
                or variable.reexported
                or not any(one.array for one in variable.writes)
            )
        ):
            t.misfits.add(f"{key} table")
        return reads.initial_value(t, variable)

    unassigned = flow.exposed([main]) - fixed
    shared: set[str] = set()
    for one in defined:
        exposed = flow.exposed_by(scopes.name_of(one)) - fixed
        own = {key for key in exposed if "@" in key}
        scopes.initialise(one.clauses[0].body, own, flow, first_value)
        shared |= exposed - own
        if scopes.name_of(one) in flow.mentioned(one.clauses[0].body):  # recursive
            shared |= {key for key in scopes.keys_in([one]) if key in variables and "@" not in key}
    scopes.initialise(body, unassigned, flow, first_value)
    counts = Counter(key for one in (main, *defined) for key in scopes.keys_in([one]))
    shared |= {key for key, count in counts.items() if count > 1} - scopes.PER_FUNCTION
    writes = tidying.written_keys([[main], above])
    never_set = [key for key in sorted(shared - fixed) if not writes[key]]
    allowed = {
        key
        for key, one in variables.items()
        if one.kind in (Kind.STR, Kind.INT) and key not in unassigned and writes[key] == 1
    }
    constants, hoisted = tidying.hoist_constants(body, allowed)
    constants += [Line(f"{write_to(key)} = None") for key in never_set]
    module_level = shared | fixed | hoisted | t.shared_globals
    for one in (main, *defined):
        scopes.declare(one, module_level, set())
    return Draft(t, head, constants, above, main, module_level, hoisted)
