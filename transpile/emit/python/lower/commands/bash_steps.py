"""What goes to bash: `source`, environment modules, and statements with no native form."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions, programs, redirects
from transpile.emit.python.lower.translator import Refusal, Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, variable_reads
from transpile.emit.python.naming import is_free_name
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.index.effects import Effects, can_name_anything
from transpile.model.index.mentions import Mention
from transpile.model.index.script_index import LOOPS
from transpile.model.ir.facts import Step
from transpile.model.ir.option_words import BLANKS
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_WITHOUT_STATE = frozenset({"exec", "wait", "jobs", "trap", "local", "return", "getopts"})
# Each is a line of the launcher, and a step may take every variable.
_MOST_EXCHANGES = 10_000


def is_step(command: n.Simple) -> bool:
    return command_name(command) in ("source", ".")


def _in_scope(t: Translator) -> list[VariablePlan]:
    found = [one for one in t.variables.by_symbol.values() if one.storage is Storage.PYTHON]
    found = [one for one in found if not t.variables.is_of_recipe(one)]
    local = {one.name for one in found if one.local_to and one.local_to is t.frame.function}
    return [
        one
        for one in found
        if one.name not in ("SECONDS", "OPTIND")
        and (one.local_to is t.frame.function if one.local_to else one.name not in local)
    ]


def _reach(t: Translator, node: n.Node) -> tuple[int, int]:
    """Two positions: code from the first on can run after the node, up to the second before."""
    span = t.span_of(node)
    if (
        t.frame.function
        or t.index.repeats(node)
        and not any(isinstance(one, LOOPS) for one in t.index.ancestors(node))
    ):
        return 0, t.script.span.end
    loops = [one.span for one in t.index.ancestors(node) if isinstance(one, LOOPS)]
    return (loops[-1].start, loops[-1].end) if loops else (span.end, span.start)


def _exchanged(
    t: Translator, node: n.Node, variables: list[VariablePlan]
) -> tuple[list[VariablePlan], list[VariablePlan]]:
    """The variables to give to a bash step, and those to take back from it."""
    after, before = _reach(t, node)
    top = t.span_of(t.index.top_statement(node))

    def earlier(mention: Mention) -> bool:
        return mention.position <= before or mention.function not in (None, t.frame.function)

    given = [one for one in variables if any(earlier(mention) for mention in one.writes)]
    has_value = set(given)
    # A later step that is given every variable must not get the value from before this one.
    given_again = t.revisions.has(Revision.BASH_MAY_TOUCH_ANY_VARIABLE) or any(
        (effects.any_name or is_step(other))
        and (t.span_of(other).start >= after or t.index.repeats(other))
        for other, effects in t.sourced.effects.items()
    )
    taken = [
        one
        for one in variables
        if (
            (given_again and one in has_value)
            or any(seen.position >= after or seen.function for seen in one.reads)
        )
        and (
            one in has_value
            or t.frame.function
            or any(
                seen.position <= top.end and not t.variables.is_read_from_outside(one, seen.node)
                for seen in one.mentions
            )
            or any(seen.function for seen in one.mentions)
        )
    ]
    return given, taken


def _given_value(variable: VariablePlan) -> py.Expr:
    value = variable_reads.whole_value(variable)
    is_array = any(mention.array for mention in variable.writes)
    return py.joined(value) if variable.split and not is_array else value


def _take_back(t: Translator, variable: VariablePlan) -> None:
    name = py.string(variable.name)
    if variable.alias is not None:
        t.revisions.request(Revision.NO_ALIAS, variable.symbol)
    if variable.kind is Kind.TABLE:
        t.revisions.request(Revision.NO_OPTION_TABLE, variable.symbol)
    text = py.call("lookup", name) if variable.optional else py.call("env", name, py.EMPTY)
    if variable.name == "IFS":
        text = py.call("env", name, py.string(BLANKS))
    elif variable.kind is Kind.INT:
        text = py.call("number_left", name)
    elif variable.kind is Kind.MAPPING:
        text = py.call("mapping", name)
    elif variable.split:
        text = py.call("words", py.call("array", name))
    elif variable.sparse:
        text = py.call("sparse_array", name)
    elif variable.kind is not Kind.STR:
        text = py.call("array", name)
    is_text = variable.kind is Kind.STR and not variable.split
    t.emit(py.Assign(py.write_to(variable.symbol), text, is_from_step=is_text))


def _may_come_back_as_text(t: Translator, variable: VariablePlan) -> bool:
    """Is it a number that a sourced file may well replace, and that is then split or computed?"""
    values = [one.node.value for one in variable.writes if isinstance(one.node, n.Assignment)]
    is_setting = any(isinstance(value, n.Word) and literal_text(value) for value in values)
    matters = any(
        isinstance(one.node, n.ArithName)
        or t.index.enclosing(one.node, n.ArithWord)
        or (isinstance(one.node, n.Param) and not t.index.word_of(one.node)[1])
        for one in variable.reads
    )
    return variable.kind is Kind.INT and is_setting and matters


def _step(
    t: Translator,
    helper: str,
    first: list[py.Expr],
    exchanged: tuple[list[VariablePlan], list[VariablePlan]],
    want: Want,
    around: programs.Process | None = None,
) -> None:
    given, taken = exchanged
    t.exchanges += len(given) + len(taken)
    if t.exchanges > _MOST_EXCHANGES:
        reason = "by here, too many values pass to and from bash"
        raise Refusal(t.frame.command, f"{reason}; the limit is {_MOST_EXCHANGES:,}")
    if t.facts.steps.get(t.frame.command) is not Step.ENVIRONMENT:
        for one in taken:
            if _may_come_back_as_text(t, one):
                t.revisions.request(Revision.PLAIN_TYPE, one.symbol)
    effects = t.sourced.of(t.frame.command)
    if effects is not None:
        _share_with_traps(t)
    parses_options = effects and "getopts" in effects.commands and t.index.of("OPTIND")
    by_name = {one for one in given + taken if one.symbol in t.shared_with_bash}
    named = [(one.name, _given_value(one)) for one in given if one not in by_name]
    if helper != "load_environment":
        named += _fields_for_bash(t, helper == "bash")
    if parses_options:
        named.append(("OPTIND", variable_reads.NEXT_OPTION))
    if helper != "load_environment":
        t.use_whole_shell(t.frame.command)
    status = t.invoke(helper, *first, *py.keywords(named))
    if around is not None and (around.env or around.streams):
        around.command, around.is_function = py.lambda_of(status), True
        status = programs.status_of_running(t, around)
    taken = [one for one in taken if one not in by_name]
    goes_on = (taken or parses_options) and want is Want.RETURN
    t.finish(status, Want.STORE if goes_on else want)
    for variable in taken:
        if variable.kind not in (Kind.STR, Kind.INT) or variable.split:
            t.require_whole_shell()  # a loader gives no arrays back
        _take_back(t, variable)
    if parses_options:
        t.emit(py.Assign(variable_reads.NEXT_OPTION, py.call("number_left", py.string("OPTIND"))))
    if goes_on:
        t.finish(py.STATUS, want)


def _fields_for_bash(t: Translator, has_command: bool) -> list[tuple[str, py.Expr]]:
    """The fields of a recipe that bash reads: in the script's functions, or in this command."""
    fields = t.variables.fold.fields if t.variables.fold else {}
    inside = t.index.inside(t.frame.command) if has_command else []
    return [
        (name, plan.shell_value)
        for name, plan in fields.items()
        if any(one.function or one in inside for one in t.index.of(name))
    ]


def _share_with_traps(t: Translator) -> None:
    """A sourced file's trap runs in bash at any time, and reads the launcher's globals."""
    used = [one for one in _in_scope(t) if one.name in t.sourced.traps.names and not one.local_to]
    for variable in used:
        if variable.alias is not None:
            t.revisions.request(Revision.NO_ALIAS, variable.symbol)
        if variable.kind is Kind.TABLE:
            t.revisions.request(Revision.NO_OPTION_TABLE, variable.symbol)
        if is_free_name(variable.name) and not variable.name.startswith("_"):
            t.shared_with_bash.add(variable.symbol)
        elif t.facts.steps.get(t.frame.command) is Step.SOURCE:
            message = f"a sourced trap does not see later changes to {variable.name}; rename it"
            t.warn(t.frame.command, message)


def _uses_arguments_later(t: Translator, node: n.Node) -> bool:
    after, _ = _reach(t, node)
    return any(
        mention.position >= after and mention.function is t.frame.function
        for name, mentions in t.index.mentions.items()
        if name in ("@", "*", "#") or (name.isdigit() and name != "0")
        for mention in mentions
    )


def _exchanged_exports(
    t: Translator, command: n.Simple
) -> tuple[list[VariablePlan], list[VariablePlan]]:
    exported = [one for one in _in_scope(t) if one.exported or one.reexported]
    given, taken = _exchanged(t, command, exported)
    return [one for one in given if one in taken], taken


def _exchanged_with_sourced(
    t: Translator, command: n.Simple
) -> tuple[list[VariablePlan], list[VariablePlan]]:
    """A file gets every variable. A function whose text is known gets those that it uses."""
    effects = t.sourced.effects.get(command, Effects(any_name=True))
    variables = [one for one in _in_scope(t) if one.name not in _prefixed(command)]
    given, taken = _exchanged(t, command, variables)
    callees = None
    if not (is_step(command) or effects.any_name):
        given = [one for one in given if one.name in effects.names]
        taken = [one for one in taken if one.name in effects.assigned]
        callees = {
            one
            for name, group in t.index.functions.items()
            for one in group
            if name in effects.commands or None in effects.commands
        }
    t.frame.suite.extend(definitions(t, callees, before=command))
    # Every split reads IFS, though the index shows none of that.
    for separators in (one for one in variables if one.name == "IFS" and one.writes):
        given += [separators] * (separators not in given)
        taken += [separators] * (separators not in taken)
    return given, taken


def _prefixed(command: n.Simple) -> set[str]:
    """The names that `A=1 command` sets for this command alone."""
    return {one.name for one in command.assignments}


def _loader(t: Translator) -> str:
    return "bash" if t.follows_whole_shell else "load_environment"


def step(t: Translator, command: n.Simple, want: Want) -> None:
    kind = t.facts.steps.get(command)
    if kind is Step.ENVIRONMENT:
        exchanged = _exchanged_exports(t, command)
    else:
        exchanged = _exchanged_with_sourced(t, command)
    around = programs.Process(
        py.EMPTY, programs.prefix_environment(t, command), redirects.streams(t, command.redirects)
    )
    if kind is Step.FUNCTION:
        first = [py.listing(arguments.items(t, command.words))]
        first += [py.STATUS] * t.sourced.effects[command].reads_status
        return _step(t, "call_sourced", first, exchanged, want, around)
    if not is_step(command):
        first = [py.listing(arguments.items(t, command.words))]
        return _step(t, _loader(t), first, exchanged, want, around)
    if len(command.words) < 2:
        raise Unsupported(command, "source without a file")
    path = redirects.target(t, command.words[1])
    first = [path, *arguments.items(t, command.words[2:])]
    shares_arguments = len(command.words) == 2
    helper, effects = "source", t.sourced.effects.get(command)
    if not shares_arguments and effects and effects.moves_arguments:
        # Bash keeps what `set --` does to the file's own arguments, so it needs both lists.
        helper, first, shares_arguments = "bash", [py.listing([py.string("source"), *first])], True
    if shares_arguments:
        functions.needs_argument_list(t)
        first.append(py.spread(py.ARGV))
    if not t.follows_whole_shell:
        helper, first = "load_environment", [py.listing([py.string("source"), *first])]
    moves = shares_arguments and t.facts.steps.get(command) is not Step.ENVIRONMENT
    moves = moves and _uses_arguments_later(t, command) and want is not Want.RETURN
    _step(t, helper, first, exchanged, want, around)
    if moves:
        t.emit(py.Assign(py.Slicing(py.ARGV, None, None), py.call("step_arguments")))


def loads_shell_hook(t: Translator, command: n.Simple) -> bool:
    """`eval "$(conda shell.bash hook)"` and its kin."""
    if t.facts.steps.get(command) is Step.ENVIRONMENT:
        return not t.index.inside(command)
    printers = [one for one in walk(command) if isinstance(one, n.Simple) and one is not command]
    hooks = [one for one in printers if "hook" in map(literal_text, one.words)]
    return len(command.words) == 2 and bool(hooks) and not t.index.inside(command)


def environment_text(t: Translator, command: n.Simple, want: Want) -> None:
    text = py.string(command.span.text)
    first = text if t.follows_whole_shell else py.listing([py.string("eval"), text])
    _step(t, _loader(t), [first], _exchanged_exports(t, command), want)


def definitions(
    t: Translator, used: set[n.Function] | None, before: n.Node | None = None
) -> py.Suite:
    """Tell bash of the script's own functions: those used, or else all that are defined by now."""
    found = [one for group in t.index.functions.values() for one in group]
    if used is not None:
        found = [one for one in found if one in used]
    elif before is not None and not t.frame.function:
        found = [one for one in found if one.span.start < t.span_of(before).start]
    if not found:
        return []
    text = "\n".join(_source_text(one) for one in sorted(found, key=lambda one: one.span.start))
    if text not in t.shell_functions:
        t.shell_functions[text] = t.new_symbol("SHELL_FUNCTIONS", py.SymbolKind.DEFINITION)
    return [py.ExprStatement(py.call("define", py.read_of(t.shell_functions[text])))]


def _source_text(node: n.Node) -> str:
    """A statement's text, with the here-documents that lie past its end."""
    bodies = [
        one.heredoc.span.text
        for one in walk(node)
        if isinstance(one, n.Redirect) and one.heredoc and one.heredoc.span.end > node.span.end
    ]
    return "\n".join([node.span.text, *bodies])


def can_stand_alone(t: Translator, command: n.Command) -> bool:
    """Would bash run it the same way, without the script around it?"""
    for node in walk(command):
        inner = []
        for holder in (node, *t.index.ancestors(node)):
            inner.append(holder)
            if holder is command:
                break
        name = node.builtin if isinstance(node, n.Declaration) else None
        name = command_name(node) if isinstance(node, n.Simple) else name
        own_process = any(isinstance(one, n.Subshell | n.CommandSub | n.Function) for one in inner)
        if name in _WITHOUT_STATE and not own_process and (name != "trap" or node is not command):
            return False
        if name in ("break", "continue") and isinstance(node, n.Simple):
            depth = literal_text(node.words[1]) if node.words[1:] else "1"
            if sum(isinstance(one, LOOPS) for one in inner) < int(
                depth if depth and depth.isdigit() else 9
            ):
                return False
        if isinstance(node, n.Background | n.Coproc) and not own_process and t.index.named("wait"):
            return False
        if isinstance(node, n.Param) and node.name in ("!", "PIPESTATUS", "BASH_REMATCH"):
            return False
    return True


def _may_set_trap(t: Translator, command: n.Command) -> bool:
    """By itself, or through `eval` of text that the script has written."""
    return t.index.holds(command, "trap") or (t.index.holds(command, "eval") and t.spells_trap)


def hand_to_bash(t: Translator, command: n.Command, fault: Unsupported, want: Want) -> None:
    """Have bash run a statement that has no native form, with the variables that it uses."""
    if t.variables.fold and t.variables.fold.applies_inside(command.span):
        raise Refusal(fault.node, f"{fault.reason}, around a place where the recipe applies")
    if any(node in t.frame.holes for node in walk(command)):
        t.revisions.request(Revision.NO_BINDING_TABLES)
    callees = t.index.callees(command)
    holders = [command, *callees]
    open_ended = any(can_name_anything(node) for one in holders for node in walk(one))
    mentions = [mention for one in holders for mention in t.index.inside(one)]
    names = {mention.name for mention in mentions}
    written = {mention.name for mention in mentions if mention.writes}
    variables = [one for one in _in_scope(t) if open_ended or one.name in names]
    given, taken = _exchanged(t, command, variables)
    taken = [one for one in taken if open_ended or one.name in written]
    for variable in variables:
        if variable.name in written and variable.kind in (Kind.INT, Kind.WORDS, Kind.TABLE):
            t.revisions.request(Revision.PLAIN_TYPE, variable.symbol)
    if open_ended:
        t.revisions.request(Revision.BASH_MAY_TOUCH_ANY_VARIABLE)
    text = _source_text(command)
    t.comments.take_inside(command.span)  # they go to bash with the text
    script = py.concat(text + "\n", block=True) if "\n" in text else py.string(text)
    if "?" in names:
        script = py.concat("(exit ", py.STATUS, ") && :\n", text)
    positional = any(name in ("@", "*", "#") or name.isdigit() for name in names) or open_ended
    if positional:
        functions.needs_argument_list(t)
    if _may_set_trap(t, command):
        t.features.add("follow_traps")
    t.warn(fault.node, f"handed to bash: {fault.reason}")
    t.emit(py.CommentLine(t.comments.harmless(f"# Left to bash: {fault.reason}.")))
    t.frame.suite.extend(definitions(t, None if open_ended else callees, before=command))
    spelled = {literal_text(one) for one in walk(command) if isinstance(one, n.Word)}
    moves = "@" in written or (open_ended and not spelled.isdisjoint(("set", "shift")))
    stored = Want.STORE if moves and want is Want.RETURN else want
    _step(t, "bash", [script, *([py.spread(py.ARGV)] * positional)], (given, taken), stored)
    if moves:
        t.emit(py.Assign(py.Slicing(py.ARGV, None, None), py.call("step_arguments")))
        t.finish(py.STATUS, want) if stored is not want else None
