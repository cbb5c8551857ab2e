"""The secrets of a Python launcher whose script is no longer at hand, such as an earlier output."""

import ast
import shlex
from collections.abc import Iterator

from transpile.secrets.masking import Secrets, secrets_in


def secrets_in_python(code: str) -> Secrets:
    """Its assignments and commands are spelled as shell, so that the same signs find them."""
    try:
        lines = [line for node in ast.walk(ast.parse(code)) for line in _as_shell(node)]
    except (SyntaxError, ValueError, RecursionError):
        lines = [code]
    shell = "\n".join([*lines, *(line.partition("#")[2] for line in code.split("\n"))])
    ranges = secrets_in(shell).ranges.get(shell, ())
    return Secrets(values=frozenset(shell[start:end] for start, end in ranges))


def _as_shell(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Assign):
        yield from _assignments(node.targets[0], node.value)
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield from _assignments(node.target, node.value)
    elif isinstance(node, ast.keyword) and node.arg:
        yield from _assignments(ast.Constant(node.arg), node.value)
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield from _assignments(key, value) if key else ()
    elif isinstance(node, ast.Call) and _is_lookup(node):
        yield from _assignments(*node.args)
    elif isinstance(node, ast.Call):
        inputs = [word for one in node.keywords if one.arg == "stdin" for word in _words(one)]
        yield " ".join([*_words(node), *(f"<<< {word}" for word in inputs)])
    elif isinstance(node, ast.List | ast.Tuple):
        yield " ".join(_words(node))
    elif isinstance(node, ast.Constant | ast.JoinedStr):
        yield from _words(node)


def _assignments(target: ast.AST, *values: ast.AST) -> Iterator[str]:
    for name in _words(target)[-1:]:
        for word in (word for value in values for word in _words(value)):
            yield f"{name.strip('${}=')}={word if '${' in word else shlex.quote(word)}"


def _words(node: ast.AST) -> list[str]:
    """The strings in an expression, with `${name}` for each variable."""
    if isinstance(node, ast.Constant):
        return [str(node.value)]
    if isinstance(node, ast.Name | ast.Attribute):
        return [f"${{{node.id if isinstance(node, ast.Name) else node.attr}}}"]
    inner = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    words = [word for one in inner for word in _words(one)]
    if isinstance(node, ast.Call) and _is_lookup(node):
        words[0] = f"${{{words[0]}}}"
    return ["".join(words)] if isinstance(node, ast.JoinedStr) else words


def _is_lookup(call: ast.Call) -> bool:
    """Such as `env("HF_TOKEN", "default")`."""
    first = call.args[0] if call.args else None
    name = str(first.value) if isinstance(first, ast.Constant) else ""
    return name.isidentifier() and name.isupper()
