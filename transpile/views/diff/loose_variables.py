"""Variables that may count although no command that the model knows is given their values."""

from collections.abc import Iterator

from transpile.model.ir import values as ir
from transpile.model.ir.fields import unsplit
from transpile.model.ir.splitting import cut_up, split
from transpile.model.job import Job
from transpile.model.launch.irrelevant_tests import conjuncts
from transpile.model.launch.options import is_flag, program_options
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.views.diff.cases import EMPTY
from transpile.views.diff.command_lookup import followed_scripts
from transpile.views.diff.command_parts import CommandParts, spelled_out
from transpile.views.diff.steps import Aspect, Role, Values
from transpile.views.diff.wording import Wording


def loose_variables(job: Job, wording: Wording, is_settings: bool) -> Values:
    """Call it once the steps are worded. A script of settings is all variables and functions."""
    used, vague = set(wording.variables), set(wording.unknown)
    # What it takes to get to the end is compared with the last command.
    passed = set(conjuncts(job.calls[-1].guard)) if job.calls and not is_settings else set()
    values: Values = {}
    for name in dict.fromkeys(write.name for write in job.writes):
        writes = [one for one in job.writes_of(name) if not one.dead and one.kind != "prefix"]
        if not writes:
            continue
        last = writes[-1]
        if name in vague and len(writes) == 1 and last.kind == "input":
            del wording.unknown[name]  # the command that reads it is a step, and tells all
            continue
        exported = last.exported is ir.ALWAYS
        is_list = isinstance(getattr(last.node, "value", None), nodes.ArrayLiteral)
        # Where the caller exports PATH, an assignment reaches every program.
        inherited = job.rules.is_known_variable(name) and not exported and not is_list
        if is_settings or name in vague or (inherited and (name not in used or "PATH" in name)):
            values |= _variable(name, writes, passed, wording, "plain")
        elif job.has_unread_source and not exported:
            values |= _variable(name, writes, passed, wording, "spare" if name in used else "plain")
        if is_settings:
            aspect = Aspect("variables", f"{name} is exported", "detail")
            values[aspect] = "no" if last.exported is ir.NEVER else "yes"
    return values | _functions(job, wording, is_settings)


def _functions(job: Job, wording: Wording, is_settings: bool) -> Values:
    """Those that may be called where the model does not see it."""
    called = {name for call in job.calls for name in call.context.functions}
    unnamed = next((call for call in job.calls if call.words and call.name is None), None)
    values: Values = {}
    for script in followed_scripts(job):
        handed_on = set(_exported_functions(script))
        for node in walk(script):
            if not isinstance(node, nodes.Function):
                continue
            if node.name in handed_on or (is_settings and node.name not in called):
                values[Aspect("variables", f"{node.name}()")] = _code_lines(node, script)
            elif node.name not in called and (unnamed or job.has_unread_source):
                values[Aspect("variables", f"{node.name}()", "spare")] = _code_lines(node, script)
                wording.unknown.setdefault("the use of a function", node.span)
    return values


def _exported_functions(script: nodes.Script) -> Iterator[str]:
    for node in walk(script):
        if isinstance(node, nodes.Declaration):
            words = [one.span.text for one in node.items]
            if any(word.startswith("-") and "f" in word for word in words):
                yield from words


def is_vague(write: ir.Write) -> bool:
    return any(one.origin is ir.Origin.UNKNOWN for one in ir.symbols(write.value))


def _variable(
    name: str, writes: list[ir.Write], passed: set[ir.Condition], wording: Wording, role: Role
) -> Values:
    kept: list[tuple[ir.Write, ir.Condition]] = []
    for write in writes:
        guard = ir.all_of(one for one in conjuncts(write.guard) if one not in passed)
        if guard is ir.ALWAYS and name not in wording.unknown and not is_vague(write):
            if not wording.job.has_unread_source:
                kept.clear()  # it hides the assignments before it
        kept.append((write, guard))
    words = spelled_out(cut_up(split(unsplit(writes[-1].value)), None))
    if kept == [(writes[-1], ir.ALWAYS)] and words[1:] and is_flag(words[0]) and role == "plain":
        parts = CommandParts(wording, ir.ALWAYS)
        parts.add_options(program_options(words), "variables", f"{name} ")
        return parts.values
    texts = [wording.only_if(wording.value(one.value), guard) or EMPTY for one, guard in kept]
    return {Aspect("variables", name, role): " ".join(", then ".join(texts).split())}


def _code_lines(node: nodes.Node, script: nodes.Script) -> str:
    text, start = node.span.text, node.span.start
    for comment in reversed([one.span for one in script.comments if node.span.contains(one.span)]):
        text = text[: comment.start - start] + text[comment.end - start :]
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
