"""The part of the walk for ranks that works out expressions."""

import ast
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from transpile.project.files import FileLine
from transpile.project.hydra.python_names import ModuleNames, NamedNode
from transpile.project.python.ranks.observer import Arguments, Observer
from transpile.project.python.ranks.sources import Sources
from transpile.project.python.ranks.values import (
    NO_KEYWORDS,
    UNKNOWN,
    Known,
    Vague,
    compare,
    converted,
    either,
    made_from,
)

_LONGEST_TEXT = 200
_MOST_ITEMS = 12  # of a list of names that is kept


@dataclass
class Frame:
    module: ModuleNames
    names: dict[str, Known]
    returned: list[Known] = field(default_factory=list)
    # Each `break` and `continue` of the current loop, with the variables as they were there.
    jumps: list[tuple[ast.stmt, dict[str, Known]]] = field(default_factory=list)
    turns: int = 1  # how often the loops that are under way visit the current statement


class ExpressionWalk(ABC):
    def __init__(self, sources: Sources, observer: Observer, main: ModuleNames) -> None:
        self.sources, self.seen = sources, observer
        self.frame = Frame(main, {})
        self.globals: dict[Path, dict[str, Known]] = {}  # of each module that was run
        self.later: deque[NamedNode | Path] = deque()  # definitions and modules still to visit
        self.mentioned: set[ast.AST] = set()

    @abstractmethod
    def call_name(self, name: str, given: Arguments) -> Known: ...

    @abstractmethod
    def import_module(self, name: str) -> bool: ...

    def move_to(self, node: ast.stmt | ast.expr) -> None:
        self.seen.place = FileLine(self.frame.module.file, node.lineno)

    @contextmanager
    def perhaps(self, doubtful: bool = True) -> Iterator[None]:
        sure = self.seen.sure
        self.seen.sure = sure and not doubtful
        yield
        self.seen.sure = sure

    def mention(self, found: NamedNode) -> None:
        if found.node not in self.mentioned:
            self.mentioned.add(found.node)
            self.later.append(found)

    def mention_any(self, module: ModuleNames, name: str) -> None:
        """For a name that is computed: if it is not known, any of the module's functions."""
        defined = (getattr(one, "name", "") for one in module.tree.body)
        for one in [name] if name else defined:
            if one and isinstance(found := self.sources.resolve(module, one), NamedNode):
                self.mention(found)

    def assign(self, target: ast.expr, value: Known) -> None:
        if isinstance(target, ast.Name):
            # A flag or a counter may be changed where the walk does not look, as in a later turn.
            lasts = value.settings or isinstance(value.value, str | tuple | Vague)
            self.frame.names[target.id] = value if lasts else UNKNOWN
        elif isinstance(target, ast.Attribute):
            self.seen.set_attribute(target, value)
        elif isinstance(target, ast.Subscript):
            if self.value(target.value).value is Vague.ENVIRONMENT:
                self.seen.set_variable(self.key(target.slice), value)
        else:
            for part in ast.iter_child_nodes(target):
                if isinstance(part, ast.expr):
                    self.assign(part, made_from([value]))

    def value(self, node: ast.AST) -> Known:
        if isinstance(node, ast.Name | ast.Attribute):
            return self.named(node)
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.seen.see_text(node.value)
            return Known(node.value)
        if isinstance(node, ast.Call):
            return self.call(node)
        if isinstance(node, ast.Subscript):
            whole = self.value(node.value)
            if whole.value is Vague.ENVIRONMENT:
                return self.seen.read_variable(self.key(node.slice), None)
            return made_from([whole, self.value(node.slice)])
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            return self.comparison(node.left, node.ops[0], node.comparators[0])
        if isinstance(node, ast.BoolOp):
            return self.joined(node)
        if isinstance(node, ast.IfExp):
            truth = self.value(node.test).truth
            taken = {None: [node.body, node.orelse], True: [node.body], False: [node.orelse]}
            with self.perhaps(truth is None):
                return either([self.value(one) for one in taken[truth]])
        if isinstance(node, ast.NamedExpr):
            self.assign(node.target, known := self.value(node.value))
            return known
        if isinstance(node, ast.Lambda):
            with self.perhaps():
                return made_from([self.value(node.body)])
        inner = (one for one in ast.iter_child_nodes(node) if one._fields)  # not `+` or `Load`
        parts = [self.value(one) for one in inner]
        return made_from(parts, _combined(node, parts))

    def variable(self, name: str) -> Known | None:
        return self.frame.names.get(name) or self.globals.get(self.frame.module.file, {}).get(name)

    def dotted(self, node: ast.expr) -> str:
        """Empty unless it begins with something that is imported or defined."""
        first = node
        while isinstance(first, ast.Attribute):
            first = first.value
        if not isinstance(first, ast.Name):
            return ""
        name = self.frame.module.dotted(node)
        # `hvd = None` in an `except` does not hide the import.
        is_imported = self.frame.module.is_imported(first.id)
        return name if is_imported or self.variable(first.id) is None else ""

    def named(self, node: ast.Name | ast.Attribute) -> Known:
        name = self.dotted(node)
        if name == "os.environ":
            return Known(Vague.ENVIRONMENT)
        if name and isinstance(found := self.sources.resolve(self.frame.module, name), NamedNode):
            self.mention(found)
        elif name:
            self.seen.use_name(str(found), None)
        if isinstance(node, ast.Name):
            return UNKNOWN if name else self.variable(node.id) or UNKNOWN
        if not name:
            self.value(node.value)
        return self.seen.read_attribute(node.attr)

    def key(self, node: ast.expr) -> str:
        """The name of an environment variable, or empty."""
        self.move_to(node)
        return (Known(node.value) if isinstance(node, ast.Constant) else self.value(node)).text

    def comparison(self, left: ast.expr, relation: ast.cmpop, right: ast.expr) -> Known:
        other = self.value(right)
        if other.value is Vague.ENVIRONMENT:
            is_set = self.seen.test_variable(self.key(left))
            return compare(is_set, ast.Eq(), Known(isinstance(relation, ast.In)))
        one = self.value(left)
        self.seen.compare(one, other)
        return compare(one, relation, other)

    def joined(self, node: ast.BoolOp) -> Known:
        decisive = isinstance(node.op, ast.Or)
        doubtful: list[Known] = []
        for part in node.values:
            with self.perhaps(bool(doubtful)):
                last = self.value(part)
            if last.truth is decisive:
                return made_from([*doubtful, last], decisive) if doubtful else last
            if last.truth is None:
                doubtful.append(last)
        return either([*doubtful, last]) if doubtful else last

    def call(self, node: ast.Call) -> Known:
        name = self.dotted(node.func)
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        owner = UNKNOWN
        if name.startswith("os.environ.") or name == "os.getenv":
            owner, method = Known(Vague.ENVIRONMENT), "get" if name == "os.getenv" else method
        elif not name:
            owner = self.value(
                node.func.value if isinstance(node.func, ast.Attribute) else node.func
            )
        if owner.value is Vague.ENVIRONMENT and method in ("get", "setdefault") and node.args:
            return self.get_variable(node, sets=method == "setdefault")
        given: dict[int | str | None, Known] = {
            None if isinstance(one, ast.Starred) else at: self.value(one)
            for at, one in enumerate(node.args)
        }
        for keyword in node.keywords:
            if (value := self.value(keyword.value)) != NO_KEYWORDS:
                given[keyword.arg] = value
        self.move_to(node)
        if method == "add_argument":
            self.seen.declare_option(given)
        elif name in ("int", "bool", "str", "dict") and 0 in given:
            return converted(name, given[0])
        elif name == "globals":
            self.mention_any(self.frame.module, "")
        elif name == "getattr" and 1 in given:
            module = self.dotted(node.args[0])
            if module and (file := self.sources.file_of(self.frame.module, module)):
                self.mention_any(self.sources.module(file), given[1].text)
            return self.seen.read_attribute(given[1].text)
        elif name in ("importlib.import_module", "__import__") and given.get(0, UNKNOWN).text:
            self.import_module(given[0].text)
        elif name and owner is UNKNOWN:
            return self.call_name(name, given)
        parts = [owner, *given.values()]
        return made_from(parts, _address(parts)) if given else converted(method, owner)

    def get_variable(self, node: ast.Call, *, sets: bool) -> Known:
        name, default = self.key(node.args[0]), Known(None)
        for one in (*node.args[1:], *(keyword.value for keyword in node.keywords)):
            # A fallback is worked out in any case, but matters only if it can fail.
            fails = any(isinstance(part, ast.Subscript) for part in ast.walk(one))
            if fails or not self.seen.is_set(name):
                default = self.value(one)
        found = self.seen.read_variable(name, default)
        if sets and not self.seen.is_set(name):
            self.seen.set_variable(name, default)
        return found


def _combined(node: ast.AST, parts: Sequence[Known]) -> object:
    if isinstance(node, ast.UnaryOp):
        if isinstance(node.op, ast.Not) and parts[0].truth is not None:
            return not parts[0].truth
        if isinstance(node.op, ast.USub) and isinstance(parts[0].value, int):
            return -parts[0].value
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        is_names = 0 < len(parts) <= _MOST_ITEMS and all(one.text for one in parts)
        return tuple(one.text for one in parts) if is_names else Vague.ANYTHING
    if isinstance(node, ast.FormattedValue):
        return parts[0].text or Vague.ANYTHING
    if parts and all(one.text for one in parts):
        texts = [one.text for one in parts]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            return texts[0].replace("%s", texts[1])[:_LONGEST_TEXT]
        if isinstance(node, ast.BinOp | ast.JoinedStr):
            return "".join(texts)[:_LONGEST_TEXT]
    return _address(parts)


def _address(parts: Sequence[Known]) -> object:
    """Of text with unknown parts, it matters only whether it is a TCP address."""
    return "tcp://" if parts and parts[0].text.startswith("tcp://") else Vague.ANYTHING
