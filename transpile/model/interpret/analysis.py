"""The value analysis: follows a script as bash would, with symbols for what is not known."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from transpile.model.interpret import control_flow, eval_and_traps, functions, started_scripts
from transpile.model.interpret.inputs import gather_directives, gather_inputs
from transpile.model.interpret.shell import Shell, TooMuchWork
from transpile.model.interpret.state import VariableState, new_state
from transpile.model.ir import fields, shapes, splitting
from transpile.model.ir.facts import Facts, Shape
from transpile.model.ir.values import ALWAYS, NEVER, Field, Origin, Symbol, Text, Value, constant
from transpile.model.job import Job
from transpile.packs import Rules, load_rules
from transpile.project import Project
from transpile.syntax.nodes import AndOr, Assignment, Branch, Node, Script
from transpile.syntax.source import Span

_BASE_BUDGET = 20_000  # commands visited, and one more for each character of the script
_MOST_BLANKS = 5  # each costs an analysis


def analyze(
    script: Script,
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    rules: Rules | None = None,
    project: Project | None = None,
    fixed: Mapping[str, Shape] | None = None,
    blanks: Collection[Node] = (),
) -> Job:
    """Work out what a script does, without running anything.

    `args` and `env` make those inputs known, so that branches on them resolve. Variables that are
    not in `env` stay unknown. `Job.facts` ignores both, and is computed when first asked for.
    Other files are read through `project`. For `fixed` and `blanks`, see `Job`.
    """
    packs = rules or load_rules()
    job = Job(script, packs, prove, project or Project(), directives=gather_directives(script))
    job.fixed, job.blanks = fixed or {}, blanks
    shell = _new_shell(job, proving=False)
    if args is not None:
        words = tuple(Field((Text(word),)) for word in args)
        shell.state.put("@", VariableState(items=words, assigned=NEVER, inherited=True))
    for name, text in (env or {}).items():
        shell.known_environment[name] = VariableState((Text(text),), assigned=NEVER, inherited=True)
    shell.state.variables.update(shell.known_environment)
    job.stopped_at = _follow(shell)
    job.complete = job.complete and job.stopped_at is None
    job.gather_inputs = partial(gather_inputs, shell.defaults, shell.tests)
    return job


def analyze_filled_in(script: Script, rules: Rules, project: Project) -> Job:
    """If the script exits until its user has filled in a blank, as if that had been done."""
    job = analyze(script, rules=rules, project=project)
    for _ in range(_MOST_BLANKS):
        if not (blanks := _demanded_blanks(job)):
            break
        job = analyze(script, rules=rules, project=project, blanks={*job.blanks, *blanks})
    return job


def _demanded_blanks(job: Job) -> list[Node]:
    """The empty assignments that are tested on the way to an `exit` that is always reached."""
    exits = (call for call in job.calls if call.name == "exit" and call.guard is ALWAYS)
    if (last := next(exits, None)) is None or last.node not in job.index.scopes:
        return []
    holders = (one for one in job.index.ancestors(last.node) if isinstance(one, Branch | AndOr))
    if (holder := next(holders, None)) is None:
        return []
    test = holder.condition if isinstance(holder, Branch) else holder.commands[0]
    return [
        write.node
        for read in job.reads
        if test.span.contains(read.span)
        for write in read.writes.values()
        if isinstance(write.node, Assignment) and constant(write.value) == ""
    ]


def prove(job: Job) -> Facts:
    scratch = Job(job.script, job.rules, prove, job.project, fixed=job.fixed)
    shell = _new_shell(scratch, proving=True)
    shell.libraries = job.libraries
    # An unfinished pass has not seen every visit to a node, so only its steps can be trusted.
    stopped_at = _follow(shell)
    return Facts(steps=shell.facts.steps, stopped_at=stopped_at) if stopped_at else shell.facts


def _new_shell(job: Job, *, proving: bool) -> Shell:
    source = job.script.source
    arg0: Value = (Symbol(Origin.SHELL, "0", "$0", shapes.PATH),)
    if source.path is not None and not proving:
        arg0 = (Text(str(source.path.absolute())),)
    state = new_state(fields.arguments_from(1))
    budget = _BASE_BUDGET + len(source.text)
    return Shell(job, job.rules, proving, state, control_flow.execute, budget, arg0, files=[source])


def _follow(shell: Shell) -> Span | None:
    """Returns the statement at which it ran out of work, if it did."""
    statement: Node = shell.job.script
    try:
        started_scripts.apply_shebang(shell, shell.job.script)
        for statement in shell.job.script.body.commands:
            shell.run(statement)
        if shell.state.dead and shell.exits:
            shell.state = shell.exits[-1]
        eval_and_traps.run_handlers(shell)
        _visit_uncalled(shell)
        while shell.postponed:
            functions.summary(shell, shell.postponed.pop())
    except (TooMuchWork, RecursionError):
        return statement.span
    finally:
        shapes.clear_caches()
        fields.clear_caches()
        splitting.clear_caches()
    return None


def _visit_uncalled(shell: Shell) -> None:
    for function in list(shell.defined):
        if function.body in shell.visited:
            continue
        if shell.proving:
            functions.summary(shell, function)
        elif function.span.source is shell.job.script.source:
            shell.state.dead = True
            functions.call(shell, function, fields.any_words("@", shapes.ANYTHING))
