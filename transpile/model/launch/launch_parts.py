"""The words, exports and folder of a launch, before and after a path is chosen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from transpile.model.ir import values as ir
from transpile.model.ir.named_values import NamedValues
from transpile.model.ir.paths import Path
from transpile.model.job import Variant
from transpile.model.launch.launches import Launch, Stage
from transpile.model.launch.layers import peel

Part = ir.Field
Words = tuple[ir.Field, ...]


def as_part(value: ir.Value, when: ir.Condition = ir.ALWAYS) -> Part:
    """The empty text keeps an empty value from vanishing, as quotes do."""
    return ir.Field((*value, ir.Text("")), when)


class LaunchParts:
    """Those of one call, and of the calls around it."""

    def __init__(self, launch: Launch, names: NamedValues) -> None:
        self.launch, self._names = launch, names
        call = launch.call
        self.exports = {
            name: as_part(one.value, one.when) for name, one in call.environment.items()
        }
        self.folder = as_part(call.folder)
        words = [word for stage in launch.stages for word in stage.call.words]
        # With the variable that each is the value of.
        self._all = dict.fromkeys([*words, self.folder], "")
        self._all |= {part: name for name, part in self.exports.items()}
        self.named = cache(self._named)

    def __iter__(self) -> Iterator[Part]:
        return iter(self._all)

    def __contains__(self, part: Part) -> bool:
        return part in self._all

    def _named(self, part: Part, every_choice: bool = False) -> Part:
        name = "" if every_choice else self._all[part]
        return self._names.field(part, name, every_choice=every_choice)


class Sample:
    """A launch on one path, with the words that each part gave."""

    def __init__(self, parts: LaunchParts, path: Path, words: Mapping[Part, Words]) -> None:
        self.parts, self._path, self._words = parts, path, dict(words)
        self._origins = {word: part for part, some in words.items() for word in some}
        like, stages = parts.launch, []
        for call in (stage.call for stage in like.stages):
            command = tuple(word for part in call.words for word in words[part])
            stages.append(Stage(call, command, *peel(command, call, like.rules)))
        exports = {name: word.value for name, part in parts.exports.items() for word in words[part]}
        variant = Variant(path.decisions, stages[-1].words, exports, words[parts.folder][0].value)
        self.launch = Launch(tuple(stages), variant, [path], like.header, like.rules)

    def origins(self, words: Iterable[ir.Field], variables: Iterable[str] = ()) -> set[Part]:
        """The parts that these words and variables of the launch come from."""
        found = {self._origins[word] for word in words if word in self._origins}
        return found | {
            self.parts.exports[name] for name in variables if name in self.parts.exports
        }

    def words_of(self, parts: Sequence[Part]) -> tuple[Words, ...]:
        """A part may be from outside the launch, such as a value in a settings file."""
        for part in parts:
            if part not in self._words:
                self._words[part] = self._path.replayed().fields([part])
        return tuple(self._words[part] for part in parts)
