"""Visits the code that a program can reach from one start.

The walk in `evaluation` follows one thread of control, and stops at the parser. This one has to
cover all of a program: it keeps few values, and takes whatever is mentioned to be called.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from transpile.packs.libraries import Library
from transpile.project.files import FileLine, Project
from transpile.project.hydra.python_names import ModuleNames, NamedNode
from transpile.project.python.installed import installed_roots
from transpile.project.python.modules import PythonProgram, code_of, module_tree
from transpile.project.python.ranks.expressions import ExpressionWalk, Frame
from transpile.project.python.ranks.observer import Arguments, Observer
from transpile.project.python.ranks.sources import Sources, source_of
from transpile.project.python.ranks.uses import RankStart, RankUses
from transpile.project.python.ranks.values import (
    NO_KEYWORDS,
    UNKNOWN,
    Known,
    either,
    made_from,
)

_DEEPEST = 10  # calls and imports within each other; deeper ones are visited later
_MOST_VISITS = 6  # of one function with known arguments
_MOST_TURNS = 500  # of loops within each other that are followed turn by turn

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_rank_uses(
    project: Project, program: PythonProgram, start: RankStart, libraries: tuple[Library, ...]
) -> RankUses:
    return project.once(_read, program, start, libraries)


def _read(
    project: Project, program: PythonProgram, start: RankStart, libraries: tuple[Library, ...]
) -> RankUses:
    installed = installed_roots(project)
    roots = tuple(root for root in program.roots if root not in installed)
    skipped = frozenset(name for one in libraries if not one.forked for name in one.packages)
    observer = Observer(start, libraries, FileLine(program.file, 1))
    sources = Sources(project, roots, skipped)
    try:
        _RankWalk(project, sources, observer, program).run()
    except RecursionError:
        observer.uses.gap = f"{observer.place.path.name} is nested too deeply"
    observer.uses.gap = sources.gap or observer.uses.gap
    return observer.uses


class _RankWalk(ExpressionWalk):
    def __init__(
        self, project: Project, sources: Sources, observer: Observer, program: PythonProgram
    ) -> None:
        super().__init__(sources, observer, sources.module(program.file))
        self.project, self.program = project, program
        self.results: dict[object, Known] = {}
        self.visits: Counter[ast.AST] = Counter()
        self.depth = 0

    def run(self) -> None:
        self.run_module(self.program.file)
        if self.program.function:
            self.call_name(self.program.function, {})
        self.seen.sure = False
        main = self.frame.module.own_definition("main")
        if main and not self.visits[main.node]:  # `tf.app.run()` and the like find it by its name
            self.mention(main)
        while self.later:
            found = self.later.popleft()
            if isinstance(found, Path):
                self.run_module(found)
            elif isinstance(found.node, _Function):
                self.run_function(found.module, found.node, {})
            elif isinstance(found.node, ast.ClassDef):
                with self.inside(found.module, found.node.lineno, {}):
                    self.run_class(found.node)

    @contextmanager
    def inside(self, module: ModuleNames, line: int, names: dict[str, Known]) -> Iterator[None]:
        seen = self.seen
        before = self.frame, self.depth, seen.place, seen.function, seen.sure
        self.frame, self.depth = Frame(module, names), self.depth + 1
        seen.place = seen.function = FileLine(module.file, line)
        yield
        self.frame, self.depth, seen.place, seen.function, seen.sure = before

    # Modules, classes and functions

    def run_module(self, file: Path) -> None:
        if file in self.globals:
            return
        if self.depth > _DEEPEST:
            self.later.append(file)
        elif module_tree(self.project, file) is None:
            self.seen.uses.gap = f"{file.name} could not be parsed"
        else:
            is_main = file == self.program.file and not self.program.function
            names = self.globals[file] = {"__name__": Known("__main__" if is_main else file.stem)}
            with self.inside(self.sources.module(file), 1, names):
                self.block(self.frame.module.tree.body)

    def import_module(self, name: str) -> bool:
        """With the packages that hold it. Returns whether any of them is in the repository."""
        dots = name[: len(name) - len(name.lstrip("."))]
        parts = name.lstrip(".").split(".")
        names = [dots + ".".join(parts[: count + 1]) for count in range(len(parts))]
        files = [file for one in names if (file := self.sources.file_of(self.frame.module, one))]
        for file in files:
            self.run_module(file)
        return bool(files or dots)

    def run_import(self, node: ast.Import | ast.ImportFrom) -> None:
        source = source_of(node) if isinstance(node, ast.ImportFrom) else ""
        source += "." if source and not source.endswith(".") else ""
        for alias in node.names:
            if not self.import_module(source + alias.name):
                self.seen.import_package((source + alias.name).partition(".")[0])

    def run_class(self, node: ast.ClassDef) -> None:
        for base in node.bases:
            self.value(base)
        self.block(node.body)
        for one in node.body:
            if isinstance(one, ast.AnnAssign) and isinstance(one.target, ast.Name):
                self.move_to(one)
                self.seen.declare_field(one.target.id, self.frame.names.get(one.target.id, UNKNOWN))

    def run_function(self, module: ModuleNames, node: _Function, given: dict[str, Known]) -> Known:
        if self.visits[node] >= _MOST_VISITS:
            given = {}
        key = node, tuple(given.items()), self.seen.sure
        if key not in self.results:
            self.results[key] = UNKNOWN  # for a call of itself
            self.visits[node] += 1
            unknown = (one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg))
            with self.inside(module, node.lineno, dict.fromkeys(unknown, UNKNOWN) | given):
                ended = self.block(node.body)
                self.results[key] = either(self.frame.returned + ([] if ended else [Known(None)]))
        return self.results[key]

    def call_name(self, name: str, given: Arguments) -> Known:
        found = self.sources.resolve(self.frame.module, name)
        if isinstance(found, str):
            self.seen.use_name(found, given)
        elif isinstance(found.node, _Function) and self.depth <= _DEEPEST:
            known = _parameters(found.node.args, given)
            return self.run_function(found.module, found.node, known)
        else:
            self.mention(found)
            self.construct(found)
        return made_from(given.values())

    def construct(self, found: NamedNode) -> None:
        """A class's `__init__` runs now, and its other methods perhaps later."""
        is_class = isinstance(found.node, ast.ClassDef) and self.depth <= _DEEPEST
        for one in ast.iter_child_nodes(found.node) if is_class else ():
            if isinstance(one, _Function) and one.name == "__init__":
                self.run_function(found.module, one, {})

    # Statements. Each method returns whether the code after them is out of reach.

    def block(self, body: Sequence[ast.stmt]) -> bool:
        return any(map(self.statement, body))

    def statement(self, node: ast.stmt) -> bool:
        self.move_to(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.run_import(node)
        elif isinstance(node, _Function | ast.ClassDef):
            self.define(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            known = self.value(node.value) if node.value else UNKNOWN
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, known)
        elif isinstance(node, ast.AugAssign):
            self.assign(node.target, made_from([self.value(node.target), self.value(node.value)]))
        elif isinstance(node, ast.If):
            truth = self.value(node.test).truth
            if truth is None:
                return self.branches([node.body, node.orelse])
            self.see_other_choices(node)
            return self.block(node.body if truth else node.orelse)
        elif isinstance(node, ast.For | ast.AsyncFor | ast.While):
            return self.loop(node)
        elif isinstance(node, ast.Break | ast.Continue):
            self.frame.jumps.append((node, dict(self.frame.names)))
        elif isinstance(node, ast.Try):
            return self.attempt(node)
        elif isinstance(node, ast.Match):
            self.value(node.subject)
            self.branches([*(one.body for one in node.cases), []])
        elif isinstance(node, ast.Return):
            self.frame.returned.append(self.value(node.value) if node.value else Known(None))
        else:
            for part in ast.iter_child_nodes(node):
                if not isinstance(part, ast.stmt):
                    self.value(part)
                elif self.statement(part):
                    break  # but a context manager may go on after a failure
        return isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)

    def see_other_choices(self, node: ast.If) -> None:
        """An `elif` that is never reached still shows a value that a switch can have."""
        first = node.test
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
            if isinstance(first, ast.Compare) and isinstance(node.test, ast.Compare):
                same = code_of(node.test.left) == code_of(first.left)
                if same and not isinstance(first.left, ast.Constant):
                    self.seen.compare(self.value(first.left), self.value(node.test.comparators[0]))

    def define(self, node: _Function | ast.ClassDef) -> None:
        """A plain definition at the top of a module runs only if something names it."""
        for decorator in node.decorator_list:
            self.value(decorator)
        module = self.frame.module
        named = module.own_definition(node.name)
        if node.decorator_list or named is None or named.node is not node:
            self.mention(NamedNode(module, node))

    def branches(self, bodies: Sequence[Sequence[ast.stmt]]) -> bool:
        frame = self.frame
        before, outcomes, exits = dict(frame.names), [], len(frame.returned) + len(frame.jumps)
        for body in bodies:
            with self.perhaps():
                if not self.block(body):
                    outcomes.append(dict(frame.names))
            frame.names.clear()
            frame.names.update(before)
        self.merge(outcomes)
        self.seen.sure &= len(frame.returned) + len(frame.jumps) == exits
        return not outcomes

    def merge(self, outcomes: Sequence[dict[str, Known]]) -> None:
        """Give the variables what they may have after any of several paths."""
        names = self.frame.names
        for name in {name for one in outcomes for name in one if one[name] is not names.get(name)}:
            names[name] = either([one.get(name, UNKNOWN) for one in outcomes])

    def loop(self, node: ast.For | ast.AsyncFor | ast.While) -> bool:
        """One over known names is followed turn by turn; of any other, one turn stands for all."""
        frame, sure = self.frame, self.seen.sure
        outer, frame.jumps, returns = frame.jumps, [], len(frame.returned)
        items = self.value(node.test if isinstance(node, ast.While) else node.iter)
        known = items.value if isinstance(items.value, tuple) else ()
        if not isinstance(node, ast.While) and 0 < frame.turns * len(known) <= _MOST_TURNS:
            frame.turns *= len(known)
            ended = any(self.turn(node, Known(one)) for one in known)
            frame.turns //= len(known)
            ended = ended or self.block(node.orelse)
        else:
            if not isinstance(node, ast.While):
                self.assign(node.target, made_from([items]))
            ended = self.branches([node.body, node.orelse, []])
        outcomes = [names for _, names in frame.jumps] + ([] if ended else [dict(frame.names)])
        self.merge(outcomes)
        frame.jumps, self.seen.sure = outer, sure and len(frame.returned) == returns
        return not outcomes

    def turn(self, node: ast.For | ast.AsyncFor, item: Known) -> bool:
        self.assign(node.target, item)
        ended, jumps = self.block(node.body), self.frame.jumps
        continued = [names for jump, names in jumps if isinstance(jump, ast.Continue)]
        jumps[:] = [one for one in jumps if isinstance(one[0], ast.Break)]
        self.merge(continued + ([] if ended else [dict(self.frame.names)]))
        return ended and not continued

    def attempt(self, node: ast.Try) -> bool:
        guarded = self.seen.guarded
        self.seen.guarded = guarded or bool(node.handlers)
        ended = self.block([*node.body, *node.orelse])
        self.seen.guarded = guarded
        handlers = [one.body for one in node.handlers]
        ended = self.branches(handlers if ended else [*handlers, []])
        return self.block(node.finalbody) or ended


def _parameters(declared: ast.arguments, given: Arguments) -> dict[str, Known]:
    """Those of which something is known."""
    names = [one.arg for one in (*declared.posonlyargs, *declared.args)]
    defaults = dict(zip(reversed(names), reversed(declared.defaults), strict=False))
    found = {
        name: Known(one.value)
        for name, one in defaults.items()
        if isinstance(one, ast.Constant) and None not in given
    }
    for key, value in given.items():
        if isinstance(key, str) or (key is not None and key < len(names)):
            found[key if isinstance(key, str) else names[key]] = value
    if declared.kwarg and None not in given and found.keys() <= set(names):
        found[declared.kwarg.arg] = NO_KEYWORDS
    return {name: value for name, value in found.items() if value != UNKNOWN}
