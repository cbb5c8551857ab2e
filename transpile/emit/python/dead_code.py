"""Take out of a helper's text the code that cannot run in one launcher.

- `if STATE.field [and ...]:` goes if nothing gives the field a value other than its empty one.
- `if isinstance(value, HelperClass):` goes if nothing else names the class.
- `STATE.field = value` goes if nothing reads the field.
- `checked(status)` becomes `status` if no failure can end the launcher or set off a trap.
- A parameter or a local variable goes with its last use.
"""

import ast
import re
from collections.abc import Iterator, Set
from copy import deepcopy
from functools import cache
from typing import TypeGuard

FIELD_PREFIX = "STATE."
CHECK = "checked"
CHECKED_FIELDS = ("STATE.exit_on_error", "STATE.on_error")
_HELPER_CLASSES = frozenset({"Command", "File", "Subshell"})
# These speak to this project's linters, and not to those of a launcher's owner.
_LINTER_COMMENT = re.compile(r"  # (type: ignore|noqa: (?![EF]\d)).*")

Edit = tuple[ast.stmt | ast.expr, str]


@cache
def parsed(text: str) -> ast.Module:
    """The tree is shared, so it must not be changed."""
    return ast.parse(text)


@cache
def _nodes(text: str) -> tuple[ast.AST, ...]:
    return tuple(ast.walk(parsed(text)))


def without_dead_branches(text: str, live: Set[str]) -> str:
    """`live` holds the helpers that are named and the fields that are set."""
    return _without_branches(text, frozenset(_conditions(text) - live))


@cache
def _conditions(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(_condition_of, _nodes(text))))


def _condition_of(node: ast.AST) -> str | None:
    """The field or class without which the statement's body never runs."""
    if not isinstance(node, ast.If) or node.orelse:
        return None
    test = _first_test(node)
    if _is_call_of(test, "isinstance") and (name := ast.unparse(test.args[1])) in _HELPER_CLASSES:
        return name
    return _field(test)


def _is_call_of(node: ast.AST, name: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _first_test(node: ast.If) -> ast.expr:
    test = node.test
    return test.values[0] if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else test


def _field(node: ast.AST) -> str | None:
    owner = node.value if isinstance(node, ast.Attribute) else None
    return ast.unparse(node) if isinstance(owner, ast.Name) and owner.id == "STATE" else None


@cache
def _without_branches(text: str, absent: frozenset[str]) -> str:
    def is_dead(node: ast.AST) -> bool:
        is_empty_loop = isinstance(node, ast.For) and all(map(is_dead, node.body))
        return is_empty_loop or _condition_of(node) in absent

    dead = [one for one in _nodes(text) if isinstance(one, ast.stmt) and is_dead(one)]
    return _edited(text, [(one, "") for one in dead])


@cache
def fields_set(text: str) -> frozenset[str]:
    """The fields that the code may give a value, which it may also do by changing it in place."""
    harmless: list[ast.expr] = []
    for node in _nodes(text):
        if isinstance(node, ast.If):
            harmless.append(_first_test(node))
        elif isinstance(node, ast.Assign) and _is_empty(node.value):
            harmless += node.targets
    return frozenset(filter(None, (_field(one) for one in _nodes(text) if one not in harmless)))


def _is_empty(value: ast.expr) -> bool:
    return ast.unparse(value) in ("False", "None", "0", "''", "[]", "{}", "set()")


@cache
def fields_read(text: str) -> frozenset[str]:
    stores = [to for one in _nodes(text) if isinstance(one, ast.Assign) for to in one.targets]
    return frozenset(filter(None, (_field(one) for one in _nodes(text) if one not in stores)))


def without_dead_stores(text: str, read: Set[str]) -> str:
    """The value goes with its store, so the runtime stores none that has an effect."""
    return _without_stores(text, _fields(text) - read)


@cache
def _fields(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(_field, _nodes(text))))


@cache
def _without_stores(text: str, unread: frozenset[str]) -> str:
    edits: list[Edit] = []
    for parent in _nodes(text) if unread else ():
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, ast.Assign):
                continue
            kept = [one for one in node.targets if _field(one) not in unread]
            if kept and kept != node.targets:
                edits.append((node, ast.unparse(ast.Assign(kept, node.value, lineno=0))))
            elif not kept and getattr(parent, "body", None) != [node]:  # a block cannot be empty
                edits.append((node, ""))
    return _edited(text, edits)


@cache
def without_checks(text: str) -> str:
    return _edited(text, list(_check_edits(text)))


def _check_edits(text: str) -> Iterator[Edit]:
    for node in _nodes(text):
        if isinstance(node, ast.Expr) and _is_call_of(node.value, CHECK):
            if isinstance(node.value.args[0], ast.Name | ast.Constant):
                yield node, ""
        elif _is_call_of(node, CHECK):
            source = ast.get_source_segment(text, node.args[0])
            yield node, f"({source})" if isinstance(node.args[0], ast.IfExp) else f"{source}"


@cache
def tidied(text: str, original: str) -> str:
    """Without the names that lost their use, and without annotations, which cost imports."""
    unused = _names_read(original) - _names_read(text)
    lines = text.split("\n")
    functions = [one for one in _nodes(text) if isinstance(one, ast.FunctionDef)]
    for function in sorted(functions, key=lambda one: -one.lineno):
        last = function.returns.end_lineno if function.returns else function.lineno
        header = f"def {function.name}({_parameters(function.args, unused)}):"
        lines[function.lineno - 1 : last] = [" " * function.col_offset + header]
    text = _LINTER_COMMENT.sub("", "\n".join(lines))
    return _edited(text, list(_assignment_edits(text, unused)))


def _names_read(text: str) -> set[str]:
    names = (one for one in _nodes(text) if isinstance(one, ast.Name))
    return {one.id for one in names if isinstance(one.ctx, ast.Load)}


def _parameters(parameters: ast.arguments, unused: Set[str]) -> str:
    parameters = deepcopy(parameters)
    for one in ast.walk(parameters):
        if isinstance(one, ast.arg):
            one.annotation = None
    optional = parameters.args[len(parameters.args) - len(parameters.defaults) :]
    for names, defaults, candidates in (
        (parameters.args, parameters.defaults, optional),
        (parameters.kwonlyargs, parameters.kw_defaults, list(parameters.kwonlyargs)),
    ):
        for one in candidates:
            if one.arg in unused:
                del defaults[names.index(one) - len(names)]
                names.remove(one)
    return ast.unparse(parameters)


def _assignment_edits(text: str, unused: Set[str]) -> Iterator[Edit]:
    classes = [one for one in parsed(text).body if isinstance(one, ast.ClassDef)]
    class_fields = [field for one in classes for field in one.body]
    for node in _nodes(text):
        if isinstance(node, ast.AnnAssign) and node.value and node not in class_fields:
            yield node, f"{ast.unparse(node.target)} = {ast.get_source_segment(text, node.value)}"
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in unused:
            has_effect = isinstance(node.value, ast.Call)
            yield node, f"{ast.get_source_segment(text, node.value)}" if has_effect else ""


def _edited(text: str, edits: list[Edit]) -> str:
    """Replace nodes, the outer one where two overlap. A statement goes with its comments."""
    lines = text.encode().split(b"\n")  # columns count bytes
    inner = {one for node, _ in edits for one in ast.walk(node) if one is not node}
    for node, new in sorted(edits, key=lambda one: (-one[0].lineno, -one[0].col_offset)):
        if node in inner:
            continue
        first, last = node.lineno - 1, node.end_lineno or node.lineno
        if new:
            before, after = lines[first][: node.col_offset], lines[last - 1][node.end_col_offset :]
            lines[first:last] = [before + new.encode() + after]
        else:
            while lines[first - 1].lstrip().startswith(b"#"):
                first -= 1
            del lines[first:last]
    return b"\n".join(lines).decode()
