"""How sure it is that an option is needed, when the program may be a fork of the framework."""

from transpile.lint.checks import Severity
from transpile.lint.checks.frameworks._framework_run import FrameworkRun
from transpile.project.python.interface import Interface
from transpile.project.python.tables import table_entry


def severity_of_absence(run: FrameworkRun, severity: Severity) -> Severity | None:
    """None if the program's source shows that it can do without the options."""
    entry = table_entry(run.framework.option_table) if run.absent else None
    if entry is None or severity == "hint":
        return severity
    if own := _own_interface(run):
        declared = [one for one in map(own.declares, run.absent) if one]
        if any(one.has_default for one in declared) or not (declared or own.gaps):
            return None
        if any(one.has_default is False for one in declared):
            return severity
    # Forks give defaults to options that take a value, but seldom turn a switch on.
    stock = entry.interface
    is_switch = any(one and one.nargs == 0 for one in map(stock.declares, run.absent))
    flags = (one.name for one in run.program.options if one.name.startswith("--"))
    return "warning" if is_switch or all(map(stock.declares, flags)) else "hint"


def _own_interface(run: FrameworkRun) -> Interface | None:
    lines = (one for one in run.context.command_lines if one.launch.call is run.launch.call)
    return next((one.callee.interface for one in lines if one.callee.file), None)
