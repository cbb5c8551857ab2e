from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.model.files.dotted_names import DOTTED_NAME
from transpile.model.files.locations import file_named
from transpile.model.files.python_sources import import_roots, module_file
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.model.launch.options import known_end

_FILE_SUFFIXES = ("py", "pyc", "pyz", "pex", "par", "zip", "sh", "ipynb", "yaml", "yml", "json")


@rule("module-or-path", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`-m` is given a file's path, or a module's name stands without `-m`.

    `python -m` and the launchers' `--module` take a dotted name, with no `/` and no `.py`. Without
    them the word must name a file.
    """
    seen = set()
    for launch in context.launches:
        program = launch.program
        if program is None or not program.is_python:
            continue
        if (span := context.word_span(program.word)) is None or (span, program.kind) in seen:
            continue
        seen.add((span, program.kind))
        name, end = program.name, known_end(program.word)
        if program.kind == "module" and (end.endswith(".py") or "/" in end):
            dotted = name.removeprefix("./").removesuffix(".py").replace("/", ".")
            is_name = all(part.isidentifier() for part in dotted.split("."))
            yield Finding(
                span,
                f"{name} is a path, but it is started as a module",
                f"write {dotted if is_name else 'a dotted name'}, or start it as a file",
                when=launch.variant.conditions,
            )
        elif program.kind == "python" and _looks_like_module(context, launch, program):
            found = module_file(context.job, name, import_roots(context.job, launch))
            used = program.word.word.span if program.word.word else None
            yield Finding(
                context.own_span(used) or span,
                f"{name} is a module's name, but it is started as a file",
                f"put `{_module_option(launch)}` ahead of it",
                severity=error_if(bool(found) or name.count(".") > 1),
            )


def _looks_like_module(context: LintContext, launch: Launch, program: Program) -> bool:
    name = program.word.text or ""
    if not DOTTED_NAME.fullmatch(name) or name.rpartition(".")[2] in _FILE_SUFFIXES:
        return False
    # Options that cannot be seen may hold the `-m`.
    hidden = bool(launch.layers) and launch.layers[-1].open_ended
    return not hidden and file_named(context.job, launch, program.word) is None


def _module_option(launch: Launch) -> str:
    options = launch.layers[-1].spec.target_options
    return next((name for name, target in options.items() if target == "module"), "-m")
