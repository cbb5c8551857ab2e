"""The variables that a script hands to its programs, and the accelerator that reads them."""

from collections.abc import Iterator

from transpile.lint.checks import Edit, LintContext, Repair
from transpile.model.index.mentions import NAME
from transpile.model.ir.values import NEVER, Choice, Text, Value, Write
from transpile.model.launch.accelerator import Detection, detect
from transpile.model.launch.passed_environment import passed_variables
from transpile.packs.accelerators import Accelerator, VariableSpec
from transpile.syntax.source import Span

VariableReader = tuple[Accelerator, VariableSpec]  # an accelerator, and how it reads a variable
_MOST_TEXTS = 16


def is_exported(context: LintContext, name: str) -> bool:
    """Does any program get the script's value?"""
    return any(one.exported is not NEVER for one in context.job.writes_of(name)) or any(
        name in call.environment for call in context.job.calls
    )


def is_read(context: LintContext, name: str) -> bool:
    """Does the script use it, other than to build its own next value or to print it?"""
    writes = context.job.writes_of(name)
    shown = [call.span for call in context.job.calls if call.name == "echo"]
    return any(
        not any(span.contains(read.span) for span in (*(one.span for one in writes), *shown))
        for read in context.job.reads_of(name)
    )


def handed_on(context: LintContext) -> list[tuple[Span, str]]:
    """The names that a wrapper sets, as in `env NAME=1` and `mpirun -x NAME=1`."""
    layers = dict.fromkeys(layer for launch in context.launches for layer in launch.layers)
    return [
        (span, one.name)
        for layer in layers
        for one in passed_variables(layer)
        if one.name and one.value is not None
        if (span := context.own_span(one.option.words[-1].span))
    ]


def known_texts(value: Value) -> list[str]:
    """The texts that a value is known to have on some path."""
    found = [""]
    for piece in value:
        if isinstance(piece, Choice):
            endings = (
                known_texts(piece.then) + known_texts(piece.otherwise)
                if piece.size < _MOST_TEXTS
                else []
            )
        else:
            endings = [piece.text] if isinstance(piece, Text) else []
        found = [start + ending for start in found for ending in endings][:_MOST_TEXTS]
    return list(dict.fromkeys(found))


def detection(context: LintContext) -> Detection:
    return detect(context.job, context.rules)


def described_values(
    context: LintContext, *grammars: str
) -> Iterator[tuple[Write, str, list[VariableReader]]]:
    """Each known value of an exported variable that a pack describes, with who may read it."""
    everyone = context.rules.accelerators.all.values()
    for write in context.own_writes:
        if write.name not in context.rules.accelerators.known_names:
            continue
        specs = [
            (one, one.variables[write.name]) for one in everyone if write.name in one.variables
        ]
        readers = [(one, spec) for one, spec in specs if spec.grammar in grammars]
        if readers and is_exported(context, write.name):
            yield from ((write, text, readers) for text in known_texts(write.value))


def likely_readers(context: LintContext, readers: list[VariableReader]) -> list[VariableReader]:
    """The readers on the accelerator that the script is for, or else all; the likeliest first."""
    found = context.once(detection)
    chosen = [reader for reader in readers if reader[0] in found.candidates and found.evidence]
    return sorted(chosen or readers, key=lambda reader: needs_own_evidence(reader[0]))


def needs_own_evidence(vendor: Accelerator) -> bool:
    """A script that fits both Hygon and AMD, from whose stack Hygon's derives, is called AMD's."""
    return bool(vendor.outranks)


def rename_repair(context: LintContext, write: Write, name: str) -> Repair | None:
    """Give the variable another name, where this is its only mention."""
    index = context.index
    alone = (
        index.assignments_to(write.name) == [write.node]
        and all(one.node is write.node for one in index.of(write.name))
        and write.name not in NAME.findall(" ".join(index.texts))
    )
    span = write.span.head(len(write.name))
    return Repair.of(Edit(span, name)) if alone and not context.job.writes_of(name) else None
