"""What a variable holds until the script assigns it."""

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_plan import Kind, VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables

SET_BY_BASH = {
    "PWD": py.Indexing(py.global_name("os.environ"), py.string("PWD")),
    "HOSTNAME": py.call("env", py.string("HOSTNAME"), py.call("platform.node")),
    "OSTYPE": py.string("linux-gnu"),
    "HOSTTYPE": py.call("platform.machine"),
    "IFS": py.string(" \t\n"),
}


def initial_value(variables: Variables, variable: VariablePlan) -> py.Expr:
    name = py.string(variable.name)
    lenient = variables.has_sources or variables.must_be_set(variables.index.script)
    outside = py.call("env", name, *[py.EMPTY] * lenient)
    if variable.kind in (Kind.ARRAY, Kind.MAPPING) or variable.is_array:
        if variables.has_sources and not variable.starts_empty:
            return py.call("mapping" if variable.kind is Kind.MAPPING else "array", name)
        if variable.reexported and variable.kind in (Kind.ARRAY, Kind.WORDS):
            return py.call("words", outside) if variable.split else py.call("inherited", name)
        return py.dictionary([]) if variable.kind in (Kind.MAPPING, Kind.TABLE) else py.listing([])
    if variable.name in SET_BY_BASH:
        return SET_BY_BASH[variable.name]
    if variable.kind is Kind.STR and variable.optional:
        return py.NONE if variable.local_to else py.call("lookup", name)
    if variable.kind is Kind.STR:
        return py.EMPTY if variable.starts_empty else outside
    if variable.kind is Kind.WORDS and not variable.starts_empty:
        return py.call("words", outside)
    return py.listing([]) if variable.kind is Kind.WORDS else py.dictionary([])
