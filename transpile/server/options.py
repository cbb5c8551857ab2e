"""The declaration of a program's option, or of a Hydra key."""

import ast
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from transpile.lint.context import LintContext
from transpile.model.files.hydra_configs import HydraCommand
from transpile.model.ir.values import Field
from transpile.project.files import FileLine, Project
from transpile.project.python.interface import DeclaredOption, Releases
from transpile.project.python.modules import LARGEST_MODULE, module_tree
from transpile.secrets import Secrets, is_harmless, is_secret_name
from transpile.server.descriptions import Declared, Description, code, code_block
from transpile.syntax.source import Span
from transpile.views.inspect.secret_masking import Masker

_MOST_LINES = 30


def describe_option(context: LintContext, masker: Masker, cursor: Span) -> Description | None:
    """A string of options may go to several programs, so there may be several declarations."""
    project, parts = context.job.project, []
    places = {place: "" for one in context.hydra_commands for place in _overridden(one, cursor)}
    for program, option in _declarations(context, cursor):
        parts.append(f"{code(', '.join(option.spellings))} of {code(program)}{_summary(option)}")
        if option.declared:
            places[option.declared] = option.spellings[-1]
    for place, name in places.items():
        if place.path.suffix == ".py":
            quoted = code_block(masker.text(_python_at(project, place, name)), "python")
        else:
            quoted = code_block(masker.text(_yaml_at(project, place)), "yaml")
        parts.append(f"Declared at {code(str(place))}\n\n{quoted}")
    declared = [Declared(str(one.path), one.line) for one in places]
    return Description("\n\n".join(dict.fromkeys(parts)), declared) if parts else None


def _is_at(cursor: Span, word: Field, spelling: str) -> bool:
    span = word.span
    if span is None or (start := span.text.find(spelling)) < 0:
        return False
    start += span.start
    return Span(span.source, start, start + len(spelling)).contains(cursor)


def _declarations(context: LintContext, cursor: Span) -> Iterator[tuple[str, DeclaredOption]]:
    for line in context.command_lines:
        for given in line.arguments.given:
            if given.spelling and _is_at(cursor, given.word, given.spelling):
                yield from ((line.callee.name, option) for option in given.readings)


def _summary(option: DeclaredOption) -> str:
    facts = ["required"] if option.required else []
    if option.nargs == 0:
        facts.append("takes no value")
    elif option.choices:
        facts.append(f"one of {', '.join(map(code, option.choices))}")
    elif option.type in ("int", "float", "bool"):
        facts.append(f"takes {code(option.type)}")
    if option.releases:
        facts.append(_in_words(option.releases))
    return f": {'; '.join(facts)}" if facts else ""


def _in_words(releases: Releases) -> str:
    package, having, covered = releases
    has_no_gap = having[2:] and covered.index(having[-1]) - covered.index(having[0]) < len(having)
    return f"in {package} {f'{having[0]} to {having[-1]}' if has_no_gap else ', '.join(having)}"


def _overridden(command: HydraCommand, cursor: Span) -> Iterator[FileLine]:
    for override in command.value_overrides:
        if _is_at(cursor, override.option.words[0], override.option.spelling):
            key = override.before.at(override.path)
            if key and key.place:
                yield key.place
    for group in command.group_overrides:
        if _is_at(cursor, group.option.words[0], group.option.spelling):
            files = command.library.options(group.entry.name)
            yield from (FileLine(f, 1) for name in group.known_options if (f := files.get(name)))


def _python_at(project: Project, place: FileLine, name: str) -> str:
    """The call or the dataclass field that begins on a line, without a secret's default."""
    tree = module_tree(project, place.path)
    found = [
        node
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.Call | ast.AnnAssign) and node.lineno == place.line
    ]
    last = max((node.end_lineno or place.line for node in found), default=place.line)
    text = _excerpt(_lines_of(project, place.path)[place.line - 1 : last])
    defaults = (one for node in found for one in _default_texts(node) if not is_harmless(one))
    return Secrets(values=frozenset(defaults)).mask(text) if is_secret_name(name) else text


def _default_texts(declaration: ast.Call | ast.AnnAssign) -> Iterator[str]:
    if isinstance(declaration, ast.Call):
        given = (one.value for one in declaration.keywords if one.arg == "default")
        parts: list[ast.AST | None] = [part for value in given for part in ast.walk(value)]
    else:
        parts = [declaration.value]
    for part in parts:
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield part.value


def _yaml_at(project: Project, place: FileLine) -> str:
    """With the comments above it, in which a config explains a key."""
    lines = _lines_of(project, place.path)[: place.line]
    comments = takewhile(lambda line: line.lstrip().startswith("#"), reversed(lines[:-1]))
    return _excerpt([*reversed(list(comments)[: _MOST_LINES - 1]), *lines[-1:]])


def _lines_of(project: Project, file: Path) -> list[str]:
    return project.read_text(file, LARGEST_MODULE).replace("\r\n", "\n").split("\n")


def _excerpt(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines[:_MOST_LINES]))
