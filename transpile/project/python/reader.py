"""Learns the command line of a Python program by following it up to where it parses."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.project.files import Project
from transpile.project.python.command_line import CommandLineWalk
from transpile.project.python.dataclass_options import TabledClass
from transpile.project.python.evaluation import calls, classes, expressions, names, statements
from transpile.project.python.evaluation.operators import truth
from transpile.project.python.evaluation.values import (
    UNKNOWN,
    Bound,
    Given,
    Imported,
    Instance,
    Native,
    SourceClass,
    SourceFunction,
    Thing,
    Value,
    alternatives,
    derived,
)
from transpile.project.python.evaluation.walk import Exhausted, Leave, Way
from transpile.project.python.fire_options import fire_interface
from transpile.project.python.interface import DeclaredOption, Interface
from transpile.project.python.modules import PythonProgram
from transpile.project.python.parsers import ParserGroup, ParserModel
from transpile.project.python.tables import table_entry

# Each by the first and the last part of its name; the first may also be the file that defines it.
_PARSER_CLASSES = {
    "ArgumentParser": ("argparse",),
    "HfArgumentParser": ("transformers", "hf_argparser"),
    "TrlParser": ("trl",),
    "FlexibleArgumentParser": ("vllm", "argparse_utils", "utils", "__init__"),
}
_OTHER_READERS = frozenset(
    "hydra.main click.command click.group typer.run typer.Typer absl.app.run tyro.cli "
    "simple_parsing.parse draccus.wrap draccus.parse pyrallis.wrap pyrallis.parse docopt.docopt "
    "jsonargparse.CLI tensorflow.app.run tensorflow.compat.v1.app.run".split()
)
_EXITS = ("sys.exit", "builtins.exit", "builtins.quit", "os._exit", "builtins.SystemExit")
_MOST_GIVEN_UP = 2  # calls
_WORTH_SHARING = 100  # options
_DEEPSPEED = Interface(
    (
        DeclaredOption(("--deepspeed",), nargs=0),
        DeclaredOption(("--deepscale",), nargs=0),
        DeclaredOption(("--deepspeed_mpi",), nargs=0),
        DeclaredOption(("--deepspeed_config",), nargs=1),
        DeclaredOption(("--deepscale_config",), nargs=1),
    )
)


def read_interface(
    project: Project, program: PythonProgram, tables: bool = True
) -> Interface | None:
    """None if no parser was found. `tables` stand in for the packages that have no source."""
    return project.once(_read_program, program, tables)


def _read_program(project: Project, program: PythonProgram, tables: bool) -> Interface | None:
    walk = _Reader(project, program.roots, program.file, tables)

    def start() -> None:
        names.run_module(walk, program.file, program.file.stem if program.function else "__main__")
        if program.function:
            first, *rest = program.function.split(".")
            entry = Imported(program.file.stem, (first, *rest), program.file.parent)
            walk.call(entry, Given())

    return walk.follow(start)


def _additions(
    project: Project, file: Path, name: str, roots: tuple[Path, ...], tables: bool
) -> Interface | None:
    """Only for a function that does nothing but add many options, and returns the parser."""
    walk = _Reader(project, roots, file, tables)
    walk.shares = False
    parser = ParserModel(walk)
    with suppress(Leave, Exhausted):
        returned = walk.call(Imported(file.stem, (name,), file.parent), Given([parser]))
        view = parser.view()
        does_more = view.subcommands or walk.attempts or parser.is_opened or walk.argv.start != 0
        if returned is parser and not (does_more or view.gaps or walk.gaps):
            return view if len(view.declarations) >= _WORTH_SHARING else None
    return None


def _lies_outside(callee: Value, file: Path) -> bool:
    callee = callee.function if isinstance(callee, Bound) else callee
    return isinstance(callee, SourceFunction | SourceClass) and callee.scope.file != file


def _takes_parser(function: Value) -> bool:
    skipped = 0
    if isinstance(function, Bound):
        skipped = len(function.given.positional)
        function = function.function
    parameters = function.node.args.args[skipped:] if isinstance(function, SourceFunction) else []
    return bool(parameters) and "parser" in parameters[0].arg


class _Reader(CommandLineWalk):
    def __init__(self, project: Project, roots: Sequence[Path], file: Path, tables: bool) -> None:
        super().__init__(project, roots, file)
        self.shares = True  # False while it works out what is to be shared
        self._uses_tables = tables
        self._given_up = 0
        self._stray: ParserModel | None = None  # for what is added to a parser that is not known

    def follow(self, start: Callable[[], object]) -> Interface | None:
        try:
            start()
            self.may_skip_parsing = True
        except Leave:
            pass
        except (Exhausted, RecursionError):
            self.may_skip_parsing = True
            self.gaps.append("the program is too large to be followed to its end")
        if self._given_up and not any(one.is_last for one in self.attempts):
            self.gaps.append("a call was too long to be followed")
        return self.result()

    def evaluate(self, node: ast.expr) -> Value:
        return expressions.evaluate(self, node)

    def execute(self, block: Sequence[ast.stmt]) -> None:
        statements.execute(self, block)

    def call(self, callee: Value, given: Given) -> Value:
        callee = names.resolve(self, callee)
        parser = given.positional[0] if len(given.values()) == len(given.positional) == 1 else None
        if isinstance(parser, ParserModel) and (added := self._known_additions(callee)):
            parser.add_view(added)
            return parser
        leaves_main = self.scope.file == self.main_file and _lies_outside(callee, self.main_file)
        if leaves_main and not self.attempts:
            return self._call_or_give_up(callee, given)
        return calls.call(self, callee, given)

    def _call_or_give_up(self, callee: Value, given: Given) -> Value:
        limit = self.limit
        try:
            return calls.call(self, callee, given)
        except Exhausted:
            # A long preparation without any sign of a parser: what follows it may still parse.
            self._given_up += 1
            if limit != self.limit or self._given_up > _MOST_GIVEN_UP:
                raise
            self.renew_patience()
            return self.call_unknown("a function that is too long to follow", given)

    def _known_additions(self, function: Value) -> Interface | None:
        """What a library's function adds to a parser, if the programs of a run can share that."""
        if not self.shares or not isinstance(function, SourceFunction):
            return None
        module, name = function.scope, getattr(function.node, "name", "")
        if not module.lazy or module.outer or module.names.get(name) is not function:
            return None
        if any(name.partition(".")[0] in module.file.parts for name in self.replaced):
            return None
        homes = [root for root in self.roots if module.file.is_relative_to(root)]
        roots = tuple(
            root for root in self.roots if root in homes or not self.main_file.is_relative_to(root)
        )
        return self.project.once(_additions, module.file, name, roots, self._uses_tables)

    def attribute(self, owner: Value, name: str) -> Value:
        return classes.attribute_of(self, owner, name)

    def model_of(self, name: str) -> Thing | None:
        first, last = name.partition(".")[0], name.rpartition(".")[2]
        if first in _PARSER_CLASSES.get(last, ()):
            flavour = "" if first == "argparse" else last
            blank = partial(ParserModel, self, flavour)
            return Native(lambda given: blank().start(given), blank)
        if name == "sys.argv":
            return self.argv
        if name in _EXITS:
            return Native(self._exit)
        if name == "fire.Fire":
            return Native(self._fire)
        if name in _OTHER_READERS:
            return Native(partial(self._hand_over, name))
        if name == "deepspeed.add_config_arguments":
            return Native(partial(self._add_from_table, _DEEPSPEED))
        return None

    def stand_in_for(self, name: str) -> Thing | None:
        entry = table_entry(name) if self._uses_tables else None
        if entry is None:
            return None
        if entry.role == "dataclass":
            return TabledClass(entry.interface)
        if entry.role == "adds":
            return Native(partial(self._add_from_table, entry.interface))
        return Native(partial(self._parse_from_table, name.partition(".")[0], entry.interface))

    def call_unknown(self, name: str, given: Given) -> Value:
        last = name.rpartition(".")[2]
        if last in ("add_argument", "parse_args", "parse_known_args"):
            if self._stray is None:
                self._stray = ParserModel(self)
                self.gaps.append(f"a parser is not known ({self.place.path.name}:{self.line})")
            if last == "add_argument":
                return self._stray.add_argument(given)
            self.escape(given.values(), name)
            self.parse(self._stray.view(), UNKNOWN, refuses=False)
            return UNKNOWN
        if any(map(_takes_parser, given.values())):
            self.gaps.append(f"{name} may parse the command line")
        self.escape(given.values(), name)
        return derived(*given.values())

    def _exit(self, given: Given) -> Value:
        status = given.get("status", 0)
        self.may_exit_early |= truth(status) is not True and self.helped_at != self.trail
        raise Leave(Way.RAISE)

    def _hand_over(self, name: str, given: Given) -> Value:
        self.gaps.append(f"{name} reads the command line")
        self.may_skip_parsing = True
        raise Leave(Way.END)

    def _fire(self, given: Given) -> Value:
        function = names.resolve(self, given.get("component", 0))
        if isinstance(function, SourceFunction) and len(given.values()) == 1:
            if view := fire_interface(function):
                return self.parse(view, None, refuses=True)
        return self._hand_over("fire.Fire", given)

    def _add_from_table(self, view: Interface, given: Given) -> Value:
        held = given.get("parser", 0)
        for one in alternatives(names.resolve(self, held)):
            one = one.base if isinstance(one, Instance) else one
            one = one.parser if isinstance(one, ParserGroup) else one
            if isinstance(one, ParserModel):
                one.add_view(view)
        if given.values()[1:]:  # such as a prefix for each name
            self.escape([held], "a function whose table does not cover its arguments")
        return held

    def _parse_from_table(self, library: str, view: Interface, given: Given) -> Value:
        parser = ParserModel(self)
        parser.library = library
        parser.settings = replace(view, exclusive=())
        parser.add_view(view)
        provider = given.get("extra_args_provider")
        lenient = given.get("ignore_unknown_args")
        if 0 < len(given.positional) < 3:  # `parse_args` and its kin; `pretrain` takes more
            provider = given.get("extra_args_provider", 0)
        if len(given.positional) == 2 and isinstance(given.positional[1], bool):
            lenient = given.positional[1]
        for one in given.positional:
            provider = one if _takes_parser(names.resolve(self, one)) else provider
        for one in alternatives(provider):
            if one is provider and one is not None:
                self.call(one, Given([parser]))
            elif one is not None:
                self.maybe(partial(self.call, one, Given([parser])))
        refuses = truth(names.resolve(self, lenient)) is False
        (parser.parse_args if refuses else parser.parse_known_args)(Given())
        return UNKNOWN
