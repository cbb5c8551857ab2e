"""Shell functions as Python functions."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import evaluation, programs, redirects, statements
from transpile.emit.python.lower.translator import Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_CHANGE_THE_SHELL = frozenset(
    ". cd eval exec exit export module popd pushd source ulimit umask unset wait".split()
)


def symbol_of(function: n.Function) -> py.PythonSymbol:
    return py.PythonSymbol(function.name, py.SymbolKind.FUNCTION, function.span.start)


def current_symbol(name: str) -> py.PythonSymbol:
    """The variable that stands for a function which the script defines several times."""
    return py.PythonSymbol(name, py.SymbolKind.FUNCTION_VARIABLE)


def reference(t: Translator, name: str) -> py.Expr:
    """The function that a name stands for now."""
    found = t.index.functions[name]
    t.status_wanted.update(found if len(found) > 1 else ())
    return py.read_of(symbol_of(found[0]) if len(found) == 1 else current_symbol(name))


def is_call(t: Translator, command: n.Simple) -> bool:
    name = command_name(command)
    if not command.words or not t.index.functions:
        return False
    known = t.facts.calls_function.get(command, Truth.MAYBE)
    return known is not Truth.NO and (name is None or name in t.index.functions)


def call_function(t: Translator, command: n.Simple, want: Want) -> None:
    name = command_name(command)
    _refuse_wrapped_builtin(t, command)
    found = redirects.streams(t, command.redirects)
    callees = t.index.callees(command) if command.assignments else set()
    for one in command.assignments:
        held = t.variables.named(one.name).storage is Storage.PYTHON
        if held and any(seen.function in callees for seen in t.index.of(one.name)):
            raise Unsupported(one, "a function sees this variable changed for one call")
    env = programs.prefix_environment(t, command)
    if name is None:
        t.status_wanted.update(one for group in t.index.functions.values() for one in group)
        table = py.dictionary((py.string(one), reference(t, one)) for one in t.index.functions)
        words = evaluation.words_of(t, command) or py.listing(arguments.items(t, command.words))
        chosen = py.call("function_or_program", words, table)
        return programs.run(t, programs.Process(chosen, env, found, is_function=True), want)
    function, given = reference(t, name), arguments.items(t, command.words[1:])
    if want is not Want.NOTHING or t.may_exit_on_error:
        t.status_wanted.update(t.index.functions[name])
    if env or found:
        bound = py.lambda_of(py.call(function, *given))
        called = programs.Process(bound if given else function, env, found, is_function=True)
        return programs.run(t, called, want)
    if t.frame.may_fail and t.may_exit_on_error or t.frame.may_fail and _sets_errexit(t):
        return t.finish(py.call("attempt", function, *given, gives=py.Type.INT), want)
    status = py.call(function, *given, gives=py.Type.INT)
    if t.traps_errors_in_functions and (line := t.error_line):  # its body moved the line on
        status = py.call("at_line", line, status, gives=py.Type.INT)
    t.finish(t.checked(status), want)


def _refuse_wrapped_builtin(t: Translator, command: n.Simple) -> None:
    """`run cd x`, where `run` starts its arguments: no program can do that for the shell."""
    words = [literal_text(word) or "" for word in command.words[1:3]]
    if not words or not (words[0] in _CHANGE_THE_SHELL or words == ["conda", "activate"]):
        return
    callees = t.index.callees(command)
    for one in t.index.commands.get(None, []):
        param = lone_param(one.words[0]) if one.words else None
        if (
            param
            and param.name in ("@", "*", "1")
            and t.index.enclosing(one, n.Function) in callees
        ):
            raise Unsupported(command, f"a function is handed the builtin {words[0]} to run")


def _sets_errexit(t: Translator) -> bool:
    return any(t.index.enclosing(one, n.Function) for one in t.index.named("set"))


def _numbered(t: Translator, function: n.Function) -> dict[int, list[n.Node]] | None:
    """The function's reads of `$1`, `$2`, ..., unless it needs its arguments as a list."""
    found: dict[int, list[n.Node]] = {}
    for mention in t.index.inside(function):
        node = mention.node
        if mention.name in ("@", "*", "#"):
            return None
        if mention.name.isdigit() and mention.name != "0" and isinstance(node, n.Param):
            strict = not node.operator.startswith(":") and t.variables.must_be_set(node)
            if strict or node.operator in ("-", "+", "?") or int(mention.name) > 9:
                return None
            found.setdefault(int(mention.name), []).append(node)
    needs_list = t.revisions.has(Revision.ARGUMENTS_AS_LIST, symbol_of(function))
    return None if needs_list or function in t.around_steps else found


def _received_by(t: Translator, function: n.Function, uses: list[n.Node]) -> VariablePlan | None:
    """The local that does nothing but name an argument: `local size=$1`."""
    holder = t.index.enclosing(uses[0], n.Assignment) if len(uses) == 1 else None
    if (
        holder is None
        or not isinstance(holder.value, n.Word)
        or holder.append
        or t.index.is_prefix(holder)
    ):
        return None
    param, variable = lone_param(holder.value), t.variables.at(holder, holder.name)
    plain = param is uses[0] and param is not None and not param.operator and not param.prefix
    alone = variable.kind is Kind.STR and not (variable.exported or variable.reexported)
    first = variable.mentions[0].node is holder and not variable.optional
    once = not any(
        isinstance(one, n.For | n.While | n.ArithFor) for one in t.index.ancestors(holder)
    )
    return (
        variable if plain and alone and first and once and variable.local_to is function else None
    )


def _parameter_symbol(
    t: Translator, function: n.Function, position: int, uses: list[n.Node]
) -> py.PythonSymbol:
    if uses and (variable := _received_by(t, function, uses)):
        return variable.symbol
    return py.PythonSymbol(f"arg{position}", py.SymbolKind.PARAMETER, function.span.start)


def parameter(t: Translator, function: n.Function, position: int) -> py.Expr | None:
    found = _numbered(t, function)
    if found is None:
        return None
    return py.read_of(
        _parameter_symbol(t, function, position, found.get(position, [])), py.Type.STR
    )


def needs_argument_list(t: Translator) -> None:
    """Make the function at hand take its arguments as a list, since bash is handed them."""
    if t.frame.function and _numbered(t, t.frame.function) is not None:
        t.revisions.request(Revision.ARGUMENTS_AS_LIST, symbol_of(t.frame.function))


def definition(t: Translator, function: n.Function) -> py.Suite:
    numbered = _numbered(t, function)
    wanted = function in t.status_wanted or t.index.holds(function, "return")
    with t.collecting(function=function, command=function, definitions=[]) as body:
        if numbered is None:
            parameters = [py.Parameter(py.write_to(py.GIVEN_ARGUMENTS), "str", starred=True)]
            t.assign(py.ARGUMENT_LIST, py.call("list", py.read_of(py.GIVEN_ARGUMENTS)))
        else:
            symbols = [
                _parameter_symbol(t, function, position, numbered.get(position, []))
                for position in range(1, max(numbered, default=0) + 1)
            ]
            parameters = [py.Parameter(py.write_to(symbol), "str", py.EMPTY) for symbol in symbols]
            calls = [*t.index.named(function.name), *t.index.commands.get(None, [])]
            parameters += [py.Parameter(py.FixedName("_"), "str", starred=True)] * any(
                len(one.words) > 1 or one.words[0].parts[1:] or command_name(one) is None
                for one in calls
            )
        _with_locals_restored(t, function, Want.RETURN if wanted else Want.NOTHING)
        returns = "int" if wanted else "None"
        defined = py.FunctionDef(
            symbol_of(function), (*parameters,), returns, body, origin=t.origin
        )
    return [*t.function_comments.get(function, []), defined]


def _is_left_by_step(t: Translator, function: n.Function, local: VariablePlan) -> bool:
    """Can bash be given the local, and then keep it in place of an outer variable?"""
    has_outer = (
        local.name in t.sourced.all.assigned or py.PythonSymbol(local.name) in t.variables.by_symbol
    )
    return has_outer and not t.around_steps.isdisjoint((function, *t.index.callees(function)))


def _with_locals_restored(t: Translator, function: n.Function, want: Want) -> None:
    """A local that callees see is a global that gets its old value back."""
    variables = t.variables.declared_in(function)
    shadowed = [one for one in variables if one.local_to is None]
    scoped = shadowed + [one for one in variables if one.local_to is function]
    exported = [
        py.string(one.name)
        for one in scoped
        if one.exported or one.reexported or _is_left_by_step(t, function, one)
    ]
    saved = [(one, t.hold(f"outer_{one.name}", py.read_of(one.symbol))) for one in shadowed]
    with t.collecting() as body:
        statements.statement(t, function.body, want)
    if saved:
        body = [
            py.TryFinally(body, [py.Assign(py.write_to(one.symbol), old) for one, old in saved])
        ]
    if exported:
        body = [py.With(py.call("restoring", *exported), body)]
    t.frame.suite.extend(body)


def in_calling_order(t: Translator) -> list[n.Function]:
    """Callers come first, so that a function knows whether its status is used."""
    found = [one for group in t.index.functions.values() for one in group]
    callees = {one: t.index.callees(one) for one in found}
    t.status_wanted.update(one for one in found if one in callees[one])
    return sorted(found, key=lambda one: -len(callees[one] - {one}))
