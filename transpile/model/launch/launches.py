"""Launches: each way in which a job starts a program, with everything that stands around it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice

from transpile.model.ir.paths import MAX_PATHS, Path, PathCache, explore
from transpile.model.ir.values import ALWAYS, Condition, Field, Piece, Value, constant, render
from transpile.model.job import Call, Job, Variant
from transpile.model.launch.irrelevant_tests import irrelevant_tests
from transpile.model.launch.layers import Layer, Program, peel
from transpile.model.launch.options import Groupings, Option, base_name
from transpile.model.launch.passed_environment import passed_variables
from transpile.model.launch.topology import (
    BatchHeader,
    Topology,
    batch_header,
    launcher_topology,
    one_process,
)
from transpile.packs import Rules, load_rules
from transpile.syntax.source import Span

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
_MOST_VISITS_IN_FULL = 16  # of one command in nested loops; each later turn shows one path


@dataclass(frozen=True, eq=False)
class Stage:
    """One call of a launch. The program of each but the last is a script or shell text."""

    call: Call
    words: tuple[Field, ...]
    layers: tuple[Layer, ...]
    program: Program | None


@dataclass(frozen=True, eq=False)
class Launch:
    """One program on one path through the branches.

    A launcher whose script was followed appears in the launch of each program that the script
    starts. To visit a launcher's command once, go by `Layer.call`.
    """

    stages: tuple[Stage, ...]  # from the main script inwards
    variant: Variant  # of the innermost call
    paths: list[Path]  # all that give this variant; its conditions are those of the first
    header: BatchHeader | None
    rules: Rules
    _topologies: dict[Layer, Topology] = field(default_factory=dict, init=False, repr=False)

    @property
    def call(self) -> Call:
        return self.stages[-1].call

    @property
    def span(self) -> Span:
        return self.call.span

    @property
    def program(self) -> Program | None:
        """None if the launcher is given nothing to start."""
        return self.stages[-1].program

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        return tuple(layer for stage in self.stages for layer in stage.layers)

    @cached_property
    def launchers(self) -> tuple[Layer, ...]:
        return tuple(layer for layer in self.layers if layer.spec.role == "launcher")

    @property
    def options(self) -> list[Option]:
        """Those of every launcher, wrapper and program on the way."""
        found: list[Option] = []
        for stage in self.stages:
            for layer in stage.layers:
                found += layer.options
            if stage.program:
                found += stage.program.options
        return found

    @property
    def wrappers(self) -> tuple[Layer, ...]:
        return tuple(layer for layer in self.layers if layer.spec.role == "wrapper")

    @property
    def launcher(self) -> Layer | None:
        """The innermost one, which numbers the ranks: torchrun in `srun torchrun`."""
        return self.launchers[-1] if self.launchers else None

    @cached_property
    def topology(self) -> Topology:
        if self.launcher:
            return self.topology_of(self.launcher)
        return one_process() if self.header and self._is_plain_python else Topology()

    @property
    def _is_plain_python(self) -> bool:
        """Can no word that is unknown, such as `$SRUN`, or an unknown launcher start it?"""
        *outer, own = (stage.program for stage in self.stages)
        first = self.stages[-1].words[0]
        return (
            own is not None
            and own.is_python
            and all(one and one.kind in ("shell", "text") for one in outer)
            and not any(one.open_ended or one.spec.target == "text" for one in self.wrappers)
            and (base_name(first) is not None or "python" in str(first).lower())
        )

    def topology_of(self, layer: Layer) -> Topology:
        if layer not in self._topologies:
            stage = next(stage for stage in self.stages if stage.call is layer.call)
            separator = layer.spec.separator
            several = bool(separator) and any(word.text == separator for word in stage.words)
            self._topologies[layer] = launcher_topology(
                layer, self.environment, self.header, self.rules, several_programs=several
            )
        return self._topologies[layer]

    @cached_property
    def environment(self) -> Mapping[str, Value]:
        """The script's exports, with what `env A=1`, `mpirun -x A=1` and the like add.

        It does not say whether an export survives the way to another host or into a container.
        """
        values = dict(self.variant.exports)
        for stage in self.stages:
            for layer in stage.layers:
                for handed in passed_variables(layer):
                    name = handed.name
                    if handed.value is None or (handed.yields and name in values):
                        continue
                    # An inner script's own export comes later, and so it wins.
                    if stage is self.stages[-1] or not self._exported_inside(name, stage):
                        values[name] = handed.value
        return values

    def _exported_inside(self, name: str, outer: Stage) -> bool:
        inner = self.call.prefix.get(name) or self.call.exports.get(name)
        before = outer.call.prefix.get(name) or outer.call.exports.get(name)
        return inner is not None and (before is None or inner.writes != before.writes)


def launches(
    job: Job,
    rules: Rules | None = None,
    *,
    environment: bool = True,
    limit: int = MAX_PATHS,
    every_path: bool = True,
    commands: Collection[str] = (),
    budget: float = math.inf,
) -> list[Launch]:
    """Every launch in the order of execution, once for each variant of its call.

    With `environment` off, exports are left out and cause no variants. `limit` is as in
    `Call.variants`. With `every_path` off, `Launch.paths` may lack those that differ only in how
    the call is reached. `commands` count as programs, besides those that the rules know.
    With a `budget` of work, paths and launches may be left out: see `_Budget`.
    """
    rules = rules or load_rules()
    header = batch_header(job, rules)
    by_call: dict[Call, list[Launch]] = {}
    explained: set[Call] = set()  # calls whose script or text turned out to hold a launch
    path_cache, finder = PathCache(), _LaunchFinder(header, rules, environment)
    left = _Budget(budget, budget)
    visits = Counter(call.node for call in job.calls)
    for call in reversed(job.calls):
        if by_call and left.for_first_paths < 0:
            break
        visits[call.node] -= 1
        if call in explained or not (_may_launch(call, rules) or call.name in commands):
            continue
        irrelevant = () if every_path else irrelevant_tests(call.guard, _received(call))
        paths = explore(call.guard, limit, path_cache, irrelevant)
        if visits[call.node] >= _MOST_VISITS_IN_FULL:
            paths = islice(paths, 1)
        paths = left.spent_on(paths, len(call.words) + len(call.exports) * environment)
        found = [one for one in finder.candidates(call, paths) if _is_launch(one, commands)]
        if found:
            by_call[call] = found
            explained.update(call.ancestors())
    return [
        launch for call in job.calls if call not in explained for launch in by_call.get(call, ())
    ]


@dataclass
class _Budget:
    """The work that is left. Calls are taken from the last one backwards."""

    for_first_paths: float  # in tests; once it is gone, the earlier calls are left out
    for_other_paths: float  # in tests and words; once it is gone, each call has one path

    def spent_on(self, paths: Iterable[Path], words: int) -> Iterator[Path]:
        for count, path in enumerate(paths):
            yield path
            if count:
                self.for_other_paths -= words + len(path.steps)
            else:
                self.for_first_paths -= len(path.steps)
            if self.for_other_paths < 0:
                return


def _may_launch(call: Call, rules: Rules) -> bool:
    """A quick test, since working out variants costs time."""
    if call.builtin or call.step or not call.words:
        return False
    name = call.name
    return (
        name is None
        or "/" in name
        or name.endswith((".py", ".sh"))
        or name in rules.programs
        or bool(rules.commands_named(name))
    )


def _received(call: Call) -> Iterator[Piece | Condition]:
    yield from call.folder
    for export in (*call.exports.values(), *call.prefix.values()):
        yield from (export.when, *export.value)
    for member in (call, *call.ancestors()):
        yield from {word.when for word in member.words}
        yield from [piece for word in member.words if word.text is None for piece in word.value]


class _LaunchFinder:
    def __init__(self, header: BatchHeader | None, rules: Rules, environment: bool) -> None:
        self._header, self._rules, self._environment = header, rules, environment
        self._groupings = Groupings()
        self._shown = cache(render)

    def candidates(self, call: Call, paths: Iterable[Path]) -> Iterable[Launch]:
        """Like `Call.variants`, but with the calls around it resolved on the same path."""
        # `eval` and `source` start nothing themselves.
        around = [outer for outer in call.ancestors() if not outer.builtin and not outer.step]
        chain = (*reversed(around), call)
        exports = {**call.exports, **call.prefix} if self._environment else {}
        fixed = {name: one.value for name, one in exports.items()}
        varying = {
            name: one
            for name, one in exports.items()
            if one.when is not ALWAYS or constant(one.value) is None
        }
        found: dict[object, Launch] = {}
        for path in paths:
            groups = [path.fields(member.words) for member in chain]
            values = {
                name: path.resolve(export.value)
                for name, export in varying.items()
                if export.when is ALWAYS or path.holds(export.when)
            }
            folder = path.resolve(call.folder)
            commands = [tuple([word.text or str(word) for word in words]) for words in groups]
            shown = map(self._shown, (*values.values(), folder))
            key = (*commands, tuple(values), *shown)
            if (launch := found.get(key)) is None:
                given = fixed | values
                for name in varying.keys() - values.keys():
                    del given[name]
                variant = Variant(path.decisions, groups[-1], given, folder)
                stages = tuple(
                    Stage(member, words, *peel(words, member, self._rules, self._groupings))
                    for member, words in zip(chain, groups, strict=True)
                )
                launch = found[key] = Launch(stages, variant, [], self._header, self._rules)
            launch.paths.append(path)
        return found.values()


def _is_launch(launch: Launch, commands: Collection[str]) -> bool:
    stage, program, rules = launch.stages[-1], launch.program, launch.rules
    for layer in stage.layers:
        if layer.spec.role == "launcher":
            return not layer.option("--help", "-h", "--version", "-V")
    if program is None or stage.call.context.captured:
        return False
    if program.kind == "module":
        return program.name not in rules.chores
    if program.kind != "command":
        return program.kind in ("python", "shell") and program.name != "-"
    if (name := base_name(program.word) or "") in rules.programs or name in commands:
        return True
    if program.word.text is None:
        return bool(launch.layers or program.arguments)
    return "/" in program.name and not program.name.startswith(_SYSTEM_FOLDERS)
