import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.lint.checks.launching._launcher_runs import (
    LauncherRun,
    check_each_run,
    launcher_runs,
)
from transpile.model.ir.values import Operation, Symbol, Value, constant
from transpile.model.launch.options import places
from transpile.syntax.source import Span

_HIGHEST = 65535
_SHUF = re.compile(r"shuf .*-i ?\d+-(\d{1,18})\b")


@rule("port-out-of-range", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The master port is above 65535, or can be drawn above it.

    No socket has such a port, so the rendezvous fails at once. Choose one from 1024 to 65535;
    `$RANDOM` goes up to 32767.
    """
    found = list(check_each_run(launcher_runs(context), _faults))
    yield from found
    for launch in () if found else context.launches:
        value = launch.environment.get("MASTER_PORT", ()) if not launch.launchers else ()
        spans = [span for span in places(value) if span.source is context.source]
        if spans and (finding := _finding(value, spans[0])):
            yield finding
            return


def _faults(run: LauncherRun) -> Iterator[Finding]:
    port = run.topology.master_port
    if port and (finding := _finding(port.value, run.own_span(port.span))):
        yield run.unless_overridden(finding, port.value)


def _finding(port: Value, span: Span) -> Finding | None:
    most, certain = _most(port), constant(port) is not None
    if most is None or most <= _HIGHEST:
        return None
    start = f"port {most} is" if certain else f"the port can be drawn as high as {most}, which is"
    advice = f"choose a port from 1024 to {_HIGHEST}"
    return Finding(span, f"{start} above {_HIGHEST}", advice, severity=error_if(certain))


def _most(value: Value) -> int | None:
    """The highest number that the value can be."""
    if (text := constant(value)) is not None:
        return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None
    piece = value[0] if len(value) == 1 else None
    if isinstance(piece, Symbol):
        found = _SHUF.match(piece.name)
        return 32767 if piece.name == "RANDOM" else int(found[1]) if found else None
    if not isinstance(piece, Operation):
        return None
    bounds = [most for operand in piece.operands if (most := _most(operand)) is not None]
    if len(bounds) < len(piece.operands):
        return None
    if piece.operator in ("arith", "arith+"):
        return sum(bounds)
    return min(bounds[0], bounds[1] - 1) if piece.operator == "arith%" else None
