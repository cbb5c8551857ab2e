"""Shell functions as Python functions."""

from __future__ import annotations

from transpile.emit.python import arguments, evaluation, programs, redirects, statements
from transpile.emit.python.code import (
    Expr,
    Level,
    Type,
    call,
    dictionary,
    listing,
    read_of,
    string,
    write_to,
)
from transpile.emit.python.context import Translator, Unsupported, Want
from transpile.emit.python.tree import Clause, Compound, Line, Suite
from transpile.emit.python.variables import Kind, Storage, Variable
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_CHANGE_THE_SHELL = frozenset(
    ". cd eval exec exit export module popd pushd source ulimit umask unset wait".split()
)


def key_of(function: n.Function) -> str:
    return f"{function.name}#function{function.span.start}"


def reference(t: Translator, name: str) -> Expr:
    """The function that a name stands for now."""
    found = t.usage.functions[name]
    t.status_wanted.update(found if len(found) > 1 else ())
    return read_of(key_of(found[0]) if len(found) == 1 else f"{name}#current")


def is_call(t: Translator, command: n.Simple) -> bool:
    name = command_name(command)
    if not command.words or not t.usage.functions:
        return False
    known = t.facts.calls_function.get(command, Truth.MAYBE)
    return known is not Truth.NO and (name is None or name in t.usage.functions)


def call_function(t: Translator, command: n.Simple, want: Want) -> None:
    name = command_name(command)
    _refuse_wrapped_builtin(t, command)
    found = redirects.streams(t, command.redirects)
    callees = t.usage.callees(command) if command.assignments else set()
    for one in command.assignments:
        held = t.variables.named(one.name).storage is Storage.PYTHON
        if held and any(seen.function in callees for seen in t.usage.of(one.name)):
            raise Unsupported(one, "a function sees this variable changed for one call")
    env = programs.prefix_environment(t, command)
    if name is None:
        t.status_wanted.update(one for group in t.usage.functions.values() for one in group)
        table = dictionary((string(one), reference(t, one)) for one in t.usage.functions)
        words = evaluation.words_of(t, command) or listing(arguments.items(t, command.words))
        chosen = call("function_or_program", words, table)
        return programs.run(t, programs.Stage(chosen, env, found), want)
    function, given = reference(t, name), arguments.items(t, command.words[1:])
    if want is not Want.NOTHING or t.may_exit_on_error:
        t.status_wanted.update(t.usage.functions[name])
    if env or found:
        bound = Expr(f"lambda: {call(function, *given).code}", level=Level.LAMBDA)
        return programs.run(t, programs.Stage(bound if given else function, env, found), want)
    if t.frame.tolerant and t.may_exit_on_error or t.frame.tolerant and _sets_errexit(t):
        return t.finish(call("attempt", function, *given, gives=Type.INT), want)
    status = call(function, *given, gives=Type.INT)
    if t.traps_errors_in_functions and (line := t.error_line):  # its commands note their own
        status = call("at_line", line, status, gives=Type.INT)
    t.finish(t.checked(status), want)


def _refuse_wrapped_builtin(t: Translator, command: n.Simple) -> None:
    """`run cd x`, where `run` starts its arguments: no program can do that for the shell."""
    words = [literal_text(word) or "" for word in command.words[1:3]]
    if not words or not (words[0] in _CHANGE_THE_SHELL or words == ["conda", "activate"]):
        return
    callees = t.usage.callees(command)
    for one in t.usage.commands.get(None, []):
        param = lone_param(one.words[0]) if one.words else None
        if (
            param
            and param.name in ("@", "*", "1")
            and t.usage.enclosing(one, n.Function) in callees
        ):
            raise Unsupported(command, f"a function is handed the builtin {words[0]} to run")


def _sets_errexit(t: Translator) -> bool:
    return any(t.usage.enclosing(one, n.Function) for one in t.usage.named("set"))


def _numbered(t: Translator, function: n.Function) -> dict[int, list[n.Node]] | None:
    """The function's reads of `$1`, `$2`, ..., unless it needs its arguments as a list."""
    found: dict[int, list[n.Node]] = {}
    for mention in t.usage.inside(function):
        node = mention.node
        if mention.name in ("@", "*", "#"):
            return None
        if mention.name.isdigit() and mention.name != "0" and isinstance(node, n.Param):
            strict = not node.operator.startswith(":") and t.variables.must_be_set(node)
            if strict or node.operator in ("-", "+", "?") or int(mention.name) > 9:
                return None
            found.setdefault(int(mention.name), []).append(node)
    holds_step = function in t.around_steps
    return None if holds_step or f"{key_of(function)} list" in t.variables.plain else found


def _received_by(t: Translator, function: n.Function, uses: list[n.Node]) -> Variable | None:
    """The local that does nothing but name an argument: `local size=$1`."""
    holder = t.usage.enclosing(uses[0], n.Assignment) if len(uses) == 1 else None
    if (
        holder is None
        or not isinstance(holder.value, n.Word)
        or holder.append
        or t.usage.is_prefix(holder)
    ):
        return None
    param, variable = lone_param(holder.value), t.variables.at(holder, holder.name)
    plain = param is uses[0] and param is not None and not param.operator and not param.prefix
    alone = variable.kind is Kind.STR and not (variable.exported or variable.reexported)
    first = variable.mentions[0].node is holder and not variable.optional
    once = not any(
        isinstance(one, n.For | n.While | n.ArithFor) for one in t.usage.ancestors(holder)
    )
    return (
        variable if plain and alone and first and once and variable.local_to is function else None
    )


def _parameter_key(t: Translator, function: n.Function, number: int, uses: list[n.Node]) -> str:
    variable = _received_by(t, function, uses) if uses else None
    return variable.key if variable else f"arg{number}#{function.span.start}"


def parameter(t: Translator, function: n.Function, number: int) -> Expr | None:
    found = _numbered(t, function)
    if found is None:
        return None
    return read_of(_parameter_key(t, function, number, found.get(number, [])), Type.STR)


def needs_argument_list(t: Translator) -> None:
    """Called where generated code uses `argv` although the script does not say `$@`."""
    if t.frame.function and _numbered(t, t.frame.function) is not None:
        t.misfits.add(f"{key_of(t.frame.function)} list")


def definition(t: Translator, function: n.Function) -> Suite:
    numbered = _numbered(t, function)
    wanted = function in t.status_wanted or t.usage.holds(function, "return")
    with t.collecting(function=function, command=function, definitions=[]) as body:
        if numbered is None:
            parameters = [f"*{write_to('given#')}: str"]
            t.emit(f"{write_to('argv#')} = list({read_of('given#').code})")
        else:
            keys = [
                _parameter_key(t, function, number, numbered.get(number, []))
                for number in range(1, max(numbered, default=0) + 1)
            ]
            parameters = [f'{write_to(key)}: str = ""' for key in keys]
            calls = [*t.usage.named(function.name), *t.usage.commands.get(None, [])]
            parameters += ["*_: str"] * any(
                len(one.words) > 1 or one.words[0].parts[1:] or command_name(one) is None
                for one in calls
            )
        _with_locals_restored(t, function, Want.RETURN if wanted else Want.NOTHING)
    signature = f"{write_to(key_of(function))}({', '.join(parameters)})"
    header = f"def {signature} -> {'int' if wanted else 'None'}"
    return [
        *t.function_comments.get(function, []),
        Compound([Clause(header, body)], function.span.line),
    ]


def _is_left_by_step(t: Translator, function: n.Function, local: Variable) -> bool:
    """Can bash be given the local, and then keep it in place of an outer variable?"""
    has_outer = local.name in t.sourced.all.assigned or local.name in t.variables.by_key
    return has_outer and not t.around_steps.isdisjoint((function, *t.usage.callees(function)))


def _with_locals_restored(t: Translator, function: n.Function, want: Want) -> None:
    """A local that callees see is a global that gets its old value back."""
    variables = t.variables.declared_in(function)
    shadowed = [one for one in variables if one.local_to is None]
    scoped = shadowed + [one for one in variables if one.local_to is function]
    exported = [
        string(one.name)
        for one in scoped
        if one.exported or one.reexported or _is_left_by_step(t, function, one)
    ]
    saved = [(one, t.hold(f"outer_{one.name}", read_of(one.key))) for one in shadowed]
    with t.collecting() as body:
        statements.placed(t, function.body, want)
    if saved:
        restore: Suite = [Line(f"{write_to(one.key)} = {old.code}") for one, old in saved]
        body = [Compound([Clause("try", body), Clause("finally", restore)])]
    if exported:
        body = [Compound([Clause(f"with {call('restoring', *exported).code}", body)])]
    t.frame.suite.extend(body)


def in_calling_order(t: Translator) -> list[n.Function]:
    """Callers come first, so that a function knows whether its status is used."""
    found = [one for group in t.usage.functions.values() for one in group]
    callees = {one: t.usage.callees(one) for one in found}
    t.status_wanted.update(one for one in found if one in callees[one])
    return sorted(found, key=lambda one: -len(callees[one] - {one}))
