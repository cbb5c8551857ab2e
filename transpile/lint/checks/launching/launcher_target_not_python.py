import re
from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    LauncherRun,
    launcher_rule,
)
from transpile.model.launch.options import base_name, known_end

_INTERPRETER = re.compile(r"python[0-9.]*|bash|sh")


@launcher_rule("launcher-target-not-python", "error", PYTHON_LAUNCHERS)
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher of Python scripts is given a shell script or an interpreter.

    torchrun, deepspeed and accelerate run `python TARGET`, so `torchrun python x.py` looks for
    a file named python, and `torchrun x.sh` reads shell as Python. Leave out `python`, or add
    `--no_python`.
    """
    program = run.program
    if program is None or program.kind != "python" or run.layer.open_ended:
        return
    name = base_name(program.word) or ""
    if _INTERPRETER.fullmatch(name) or known_end(program.word).endswith((".sh", ".bash")):
        advice = f"add --no_python to {run.name}'s options"
        yield Finding(
            run.own_span(program.word.span),
            f"{run.name} takes `{program.name}` for the Python script to run",
            f"leave out `{name}`" if name.startswith("python") else advice,
        )
