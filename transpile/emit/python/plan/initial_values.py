"""What a variable holds until the script assigns it."""

from __future__ import annotations

from transpile.emit.python.plan.variable_plan import Kind, VariablePlan
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.builders import EMPTY, NONE, call, dictionary, listing, string
from transpile.emit.python.tree.expressions import Expr

SET_BY_BASH = {
    "PWD": call("pwd"),
    "HOSTNAME": call("env", string("HOSTNAME"), call("platform.node")),
    "OSTYPE": string("linux-gnu"),
    "HOSTTYPE": call("platform.machine"),
    "IFS": string(" \t\n"),
}


def initial_value(variables: Variables, variable: VariablePlan) -> Expr:
    name = string(variable.name)
    lenient = variables.has_sources or variables.must_be_set(variables.index.script)
    outside = call("env", name, *[EMPTY] * lenient)
    if variable.kind in (Kind.ARRAY, Kind.MAPPING) or variable.is_array:
        if variables.has_sources and not variable.starts_empty:
            return call("mapping" if variable.kind is Kind.MAPPING else "array", name)
        if variable.reexported and variable.kind in (Kind.ARRAY, Kind.WORDS):
            return call("words", outside) if variable.split else call("inherited", name)
        return dictionary([]) if variable.kind in (Kind.MAPPING, Kind.TABLE) else listing([])
    if variable.name in SET_BY_BASH:
        return SET_BY_BASH[variable.name]
    if variable.kind is Kind.STR and variable.optional:
        return NONE if variable.local_to else call("lookup", name)
    if variable.kind is Kind.STR:
        return EMPTY if variable.starts_empty else outside
    if variable.kind is Kind.WORDS and not variable.starts_empty:
        return call("words", outside)
    return listing([]) if variable.kind is Kind.WORDS else dictionary([])
