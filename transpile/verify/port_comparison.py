"""Comparing a port with its original: the changes that it lists may differ, and nothing else."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property

from transpile.verify.inside.start import DRAW
from transpile.verify.ranks.open_inputs import assigned_in
from transpile.verify.ranks.requirements import RANK_FACTS, launchers_in
from transpile.verify.recording import Run
from transpile.verify.results import Difference, Invocation, Scenario
from transpile.verify.run_comparison import Comparer, between_launches

_NAME = re.compile(r"[A-Za-z_][\w-]*|\d+")
_PROGRAM = re.compile(r".*\.(py|sh)|\./.*")
_SETTING = re.compile(r"\A[\w.+]+=|[A-Z]\w*_[A-Z]|\$\{?[A-Z]|\.sh\Z")
_FILLED_IN = re.compile(r"--local[-_]rank=\$\{local_rank\}")
_NO_TASKS = re.compile(r" (--nodes|--ntasks|-N|-np?)[ =]?0 ")
_LOADED = ("PATH", "VERIFY_LOADED")  # what the stand-ins for scripts and modules change
_SOME_VALUE = "2"
_WORKED_OUT = str(DRAW)  # easy to find again, and right if it was a random number


@dataclass(frozen=True)
class ListedChanges:
    """What a port says that it changed."""

    text: str  # the edited lines, before and after
    changes_launcher: bool = False
    renamed_inputs: Mapping[str, str] = field(default_factory=dict)
    new_inputs: frozenset[str] = frozenset()  # variables that the new launcher or site supplies
    worked_out: frozenset[str] = frozenset()  # those that replace a date, a host or the like
    settings: frozenset[str] = frozenset()  # that tell a program its launcher: `--launcher=pytorch`
    framework_flags: frozenset[str] = frozenset()  # those that an accelerator port changed

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(_NAME.findall(self.text))

    @property
    def swaps_a_load(self) -> bool:
        return not self.names.isdisjoint({"source", "module", "ml"}) or ". /" in self.text

    def explains(self, found: Difference) -> bool:
        """Is this variable or argument part of an edit?"""
        if found.aspect == "environment":
            return found.name in self.names or (self.swaps_a_load and found.name in _LOADED)
        changes = _changed_words(found.original or (), found.converted or ())
        return found.aspect == "argv" and all(_mentions(words, self.names) for words in changes)

    def sets(self, words: Iterable[str]) -> bool:
        """Are these changed words such an option, or its value?"""
        parts = {part for one in self.settings for part in (one, one.partition("=")[2])}
        words = list(words)
        return len(words) <= 2 and not parts.isdisjoint(words[-1:])

    def explains_setting(self, found: Difference) -> bool:
        old, new = found.original or (), found.converted or ()
        if found.aspect == "environment":
            return f"{found.name}={''.join(new)}" in self.settings
        if any(map(_FILLED_IN.fullmatch, self.settings)):
            new = tuple(word for word in new if not re.fullmatch(r"--local-rank=\d+", word))
        return found.aspect == "argv" and all(map(self.sets, _changed_words(old, new)))

    def supplied(self, scenario: Scenario) -> Scenario:
        """The scenario with the inputs that the port reads in place of the original's."""
        if self.swaps_a_load:  # a toolkit's script supplies no inputs, whatever its stand-in does
            scenario = replace(scenario, env={**scenario.sourced, **scenario.env}, sourced={})
        # The original's launcher would have set these, and the port may insist on theirs.
        given = dict.fromkeys(self.renamed_inputs if self.changes_launcher else (), _SOME_VALUE)
        given |= scenario.env
        if self.changes_launcher:  # Slurm's variables come from Slurm, and not from a sourced file
            sourced = {n: text for n, text in scenario.sourced.items() if not n.startswith("SLURM")}
            given = {n: text for n, text in scenario.sourced.items() if n not in sourced} | given
            scenario = replace(scenario, sourced=sourced)
        renamed = {new: given[old] for old, new in self.renamed_inputs.items() if old in given}
        others = self.new_inputs - set(self.renamed_inputs.values())
        added = {name: _SOME_VALUE for name in sorted(others) if name.isidentifier()}
        added |= dict.fromkeys(sorted(self.worked_out), _WORKED_OUT)
        for names in RANK_FACTS:
            for old in given.keys() & names:
                added |= dict.fromkeys(added.keys() & names, given[old])
        return replace(scenario, env={**added, **given, **renamed})

    def worked_out_in(self, original: Run) -> dict[str, str]:
        """The values of those inputs that were variables of the original."""
        return {n: text for n, text in assigned_in(original).items() if n in self.worked_out}

    def takes_an_input(self, words: Iterable[str]) -> bool:
        """Does a value that became an input show in them? Comparing by rank checks those."""
        return bool(self.worked_out) and any(
            _WORKED_OUT in word or "<temporary" in word for word in words
        )


def _asks_for_nothing(launch: Invocation) -> bool:
    """A scenario's arbitrary numbers can give a count of 0, which the real launcher rejects."""
    return bool(launchers_in(launch.argv[:1]) and _NO_TASKS.search(" ".join(launch.argv)))


def _mentions(words: Iterable[str], names: frozenset[str]) -> bool:
    return not names.isdisjoint(_NAME.findall(" ".join(words)))


def _flat(words: Iterable[str]) -> list[str]:
    """With shell text opened up, since a port may move a command into or out of it."""
    return [word for text in words for word in re.sub(r"""['"\\]""", "", text).split()]


def _program_part(launch: Invocation) -> list[str]:
    """The program that a launcher starts, and its arguments."""
    words = _flat(launch.argv)
    for place, word in enumerate(words[1:], 1):
        module = words[place - 1] in ("-m", "--module") and "torch.distributed" not in word
        sourced = words[place - 1] in ("source", ".")
        if (module or _PROGRAM.fullmatch(word)) and not sourced and not word.startswith("-"):
            return words[place:]
    return words[-1:]


def _changed_words(old: Iterable[str], new: Iterable[str]) -> Iterator[list[str]]:
    before, after = _flat(old), _flat(new)
    for kind, start, end, low, high in SequenceMatcher(None, before, after, False).get_opcodes():
        if kind != "equal":
            yield before[start:end] + after[low:high]


@dataclass(frozen=True)
class PortComparer(Comparer):
    listed: ListedChanges

    def directives(self) -> list[Difference]:
        return [] if re.search("#(SBATCH|PBS)", self.listed.text) else super().directives()

    def compare(self, scenario: Scenario, first: Run, second: Run) -> list[Difference]:
        if self.listed.changes_launcher and any(map(_asks_for_nothing, first.launches)):
            return []
        found = super().compare(scenario, first, second)
        old, new = (
            [one for place, one in enumerate(side) if one and one not in side[:place]]
            for side in ([one.launches[index] for one in found] for index in (0, 1))
        )
        said = " ".join(
            word for one in old + new for word in (*one.argv, *map(str, one.environment.values()))
        )
        known = self.listed.names | set(_NAME.findall(f"{said} {scenario.output}"))
        whole = [one for one in found if not any(one.launches) and not self._explained(one, known)]
        if self.listed.takes_an_input(one.name for one in whole):  # then files have other names
            whole = [
                one for one in whole if one.aspect != "file" or (one.original and one.converted)
            ]
        return [*self._between(scenario, old, new), *whole]

    def _between(
        self, scenario: Scenario, old: list[Invocation], new: list[Invocation]
    ) -> Iterator[Difference]:
        for was in old:
            now = self._counterpart(was, new)
            new = [one for one in new if one is not now]
            for what in between_launches(was, now):
                difference = Difference(scenario, *what, launches=(was, now))
                if not self._explained(difference, self.listed.names):
                    yield difference
        for now in new:
            # A launcher that was hidden in another's shell text may now stand alone.
            is_ported = self.listed.changes_launcher and launchers_in(now.argv)
            if not (is_ported or _mentions(now.argv[:1], self.listed.names)):
                yield Difference(scenario, "launch", "", None, now.argv, (None, now))

    def _counterpart(self, was: Invocation, others: list[Invocation]) -> Invocation | None:
        program = _program_part(was)[0]
        same_job = [one for one in others if program in _flat(one.argv)]
        if not (launchers_in(was.argv) or self._is_job(was)):  # such as a dropped `scontrol`
            same_job = [one for one in same_job if not launchers_in(one.argv)]
        same_name = [one for one in others if one.argv[0] == was.argv[0]]
        likely = [one for one in same_job if one in same_name] or same_job or same_name
        # Launches that run side by side are recorded in any order.
        twins = [one for one in likely if _program_part(one) == _program_part(was)]
        closest = sorted(twins, key=lambda one: len(list(between_launches(was, one))))
        return next(iter(closest or likely), None)

    def _explained(self, found: Difference, names: frozenset[str]) -> bool:
        old, new = found.original or (), found.converted or ()
        was, now = found.launches
        if found.aspect == "launch":
            return _mentions((old or new)[:1], names) and not (was and self._is_job(was))
        if found.aspect in ("environment", "folder") and self.listed.takes_an_input(new):
            return True
        if found.aspect == "environment":
            return found.name in names or (self.listed.swaps_a_load and found.name in _LOADED)
        if found.aspect == "argv" and was and now and self.listed.changes_launcher:
            old = tuple(_program_part(was))
            words = _flat(now.argv)
            if old[0] in words:
                return self._keeps_arguments(old, words[words.index(old[0]) :], names)
        if found.aspect in ("argv", "wrapper", "stdout", "file"):
            return all(
                _mentions(words, names) or self.listed.takes_an_input(words)
                for words in _changed_words(old, new)
            )
        return found.aspect == "order" and self.listed.changes_launcher

    def _keeps_arguments(
        self, old: Iterable[str], new: Iterable[str], names: frozenset[str]
    ) -> bool:
        """They often share the launcher's edited line, so being on it explains nothing.

        What a port does change behind the program is a variable's name, a KEY=value setting
        or a toolkit's script. Comparing by rank checks what torchrun fills in.
        The flags that an accelerator port changed for a framework are left out.
        """
        new = [word for word in new if not _FILLED_IN.fullmatch(word)]
        return all(
            any(_mentions([word], names) and _SETTING.search(word) for word in words)
            or self.listed.takes_an_input(words)
            or self.listed.sets(words)
            for words in _changed_words(*(self._without_framework_flags(one) for one in (old, new)))
        )

    def _without_framework_flags(self, words: Iterable[str]) -> list[str]:
        kept, is_value = [], False
        for word in words:
            is_listed = word.partition("=")[0] in self.listed.framework_flags
            if not is_listed and not (is_value and not word.startswith("-")):
                kept.append(word)
            is_value = is_listed and "=" not in word
        return kept

    def _is_job(self, launch: Invocation) -> bool:
        return any(word.endswith(".py") for word in _flat(launch.argv))
