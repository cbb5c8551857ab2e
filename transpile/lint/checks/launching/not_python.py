from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.launching._uses import PYTHON_LAUNCHERS, Use, judge, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.launch.options import base_name, known_end

_INTERPRETER = re.compile(r"python[0-9.]*|bash|sh")


@rule("launcher-target-not-python", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """A launcher of Python scripts is given a shell script or an interpreter.

    torchrun, deepspeed and accelerate run `python TARGET`, so `torchrun python x.py` looks for
    a file named python, and `torchrun x.sh` reads shell as Python. Leave out `python`, or add
    `--no_python`.
    """
    return judge(uses(subject, PYTHON_LAUNCHERS), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    program = use.program
    if program is None or program.kind != "python" or use.layer.open_ended:
        return
    name = base_name(program.word) or ""
    if _INTERPRETER.fullmatch(name) or known_end(program.word).endswith((".sh", ".bash")):
        advice = f"add --no_python to {use.name}'s options"
        yield Finding(
            use.at(program.word.span),
            f"{use.name} runs `python {program.name}`, and that is no Python script",
            f"leave out `{name}`" if name.startswith("python") else advice,
        )
