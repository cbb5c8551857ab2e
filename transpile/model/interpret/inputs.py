"""Gathers what a script takes from outside: arguments, variables and scheduler directives."""

import re
import shlex

from transpile.model.ir import values as ir
from transpile.model.job import Directive, Input, Job
from transpile.syntax import nodes

_FROM_OUTSIDE = (ir.Origin.ARGUMENT, ir.Origin.ENVIRONMENT, ir.Origin.SOURCED)
_DIRECTIVE = re.compile(r"#(SBATCH|PBS)\b(.*)")


def _plain_inputs(value: ir.Value) -> list[ir.Symbol]:
    """The inputs that a value can be, just as they are."""
    found, pending = [], [value]
    while pending:
        only = ir.only_piece(pending.pop())
        if isinstance(only, ir.Symbol) and only.origin in _FROM_OUTSIDE:
            found.append(only)
        elif isinstance(only, ir.Choice):
            pending += [only.then, only.otherwise]
        elif isinstance(only, ir.Operation) and only.operator in ("arith", ",,", "^^"):
            pending.append(only.operands[0])
    return found


def gather_inputs(
    defaults: list[tuple[ir.Value, ir.Value | None]],
    tests: list[tuple[str, tuple[ir.Value, ...]]],
    job: Job,
) -> list[Input]:
    inputs: dict[str, Input] = {}
    for read in job.reads:
        for symbol in _plain_inputs(read.value):
            if symbol.name not in inputs and not symbol.via:
                inputs[symbol.name] = Input(symbol.origin, symbol.name, read.span)

    def named(value: ir.Value) -> list[Input]:
        return [inputs[symbol.name] for symbol in _plain_inputs(value) if symbol.name in inputs]

    for write in job.writes:
        for found in named(write.value) if write.kind != "prefix" else ():
            found.stored_in = found.stored_in or write.name
    for value, default in defaults:
        for found in named(value):
            found.required = found.required or default is None
            found.default = default if found.default is None else found.default
    for operator, operands in tests:
        for subject, other in (operands, operands[::-1]) if len(operands) == 2 else ():
            text = ir.constant(other)
            for found in named(subject) if text is not None and operator != "=~" else ():
                texts = found.patterns if operator == "match" else found.tested_against
                if text is not None and text not in texts:
                    texts.append(text)
    return sorted(
        inputs.values(),
        key=lambda found: (
            found.origin is not ir.Origin.ARGUMENT,
            int(found.name) if found.name.isdigit() else 10**9,
        ),
    )


def gather_directives(script: nodes.Script) -> list[Directive]:
    commands = script.body.commands
    first = commands[0].span.start if commands else len(script.source.text)
    found = []
    for comment in script.comments:
        directive = _DIRECTIVE.match(comment.text)
        if directive is None or comment.span.column != 1:
            continue
        text = re.sub(r"\s#.*", "", directive[2])
        try:
            words = shlex.split(text)
        except ValueError:
            words = directive[2].split()
        scheduler = "slurm" if directive[1] == "SBATCH" else "pbs"
        found.append(Directive(scheduler, tuple(words), comment.span, comment.span.start < first))
    return found
