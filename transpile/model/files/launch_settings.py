"""All settings that a launch names, and the options and counts that they supply.

Only lint and `inspect` ask for these. A conversion must not rest on a file that can change.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from transpile.model.files.named_settings import NamedSettings, is_inline, named_settings
from transpile.model.ir.values import Field, Text, Value
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import Option, known_end
from transpile.model.launch.topology import Setting, Topology
from transpile.packs import Rules
from transpile.packs.names import NameSet
from transpile.packs.settings import SettingsKind, dashed
from transpile.project.files import FileLine
from transpile.project.settings.documents import Container
from transpile.syntax.source import Span

# With one of these, accelerate starts several processes whatever its file says.
_DISTRIBUTING = ("--multi-gpu", "--use-deepspeed", "--use-fsdp", "--use-megatron-lm")


class LaunchSettings:
    def __init__(self, job: Job, launch: Launch) -> None:
        self._job, self._launch = job, launch
        self.named: list[NamedSettings] = []
        self.lines: dict[Option, FileLine] = {}  # for the stored options that are from a file
        self._owners: dict[NamedSettings, Layer | None] = {}
        self._stored: dict[Layer | None, list[Option]] = {}
        self._topologies: dict[Layer, Topology] = {}
        for layer in launch.launchers:
            self._gather(layer, layer.options)
        if launch.program:
            self._gather(None, launch.program.options)

    def stored(self, layer: Layer | None = None) -> list[Option]:
        """The options that settings give a launcher, or else the program. The command's own win."""
        return self._stored.get(layer, [])

    def of(self, layer: Layer | None, holds: str) -> NamedSettings | None:
        """A launcher's settings, or else the program's, with this content."""
        own = (one for one in self.named if self._owners[one] is layer)
        return next((one for one in own if one.kind.holds == holds), None)

    def completed(self, layer: Layer) -> Layer:
        """The launcher as if its command held the stored options too."""
        stored = self.stored(layer)
        return replace(layer, options=(*stored, *layer.options)) if stored else layer

    def topology_of(self, layer: Layer) -> Topology:
        if layer not in self._topologies:
            whole = self.completed(layer)
            kind = whole.option("--distributed-type")
            if kind and kind.text in ("NO", "False") and not layer.option(*_DISTRIBUTING):
                whole = layer
            self._topologies[layer] = self._launch.topology_of(layer if layer.open_ended else whole)
        return self._topologies[layer]

    @property
    def topology(self) -> Topology:
        launcher = self._launch.launcher
        return self.topology_of(launcher) if launcher else self._launch.topology

    def lines_of(self, *settings: Setting | None) -> tuple[FileLine, ...]:
        """The lines of files that give these parts of a topology."""
        lines = (self.lines.get(one.option) for one in settings if one and one.option)
        return tuple(dict.fromkeys(filter(None, lines)))

    def _gather(self, layer: Layer | None, options: Sequence[Option]) -> None:
        self._read(layer, options, options)
        # A stored option may name settings in turn, as `deepspeed: zero2.json` does.
        if stored := self.stored(layer):
            given = {dashed(one.name) for one in options}
            left = [one for one in stored if dashed(one.name) not in given]
            self._read(layer, left, (*stored, *options), nested=True)

    def _read(
        self,
        layer: Layer | None,
        options: Sequence[Option],
        beside: Sequence[Option],
        nested: bool = False,
    ) -> None:
        launcher = layer.spec.id if layer else ""
        first = next((one for one in options if one.name == "" and _is_file(one)), None)
        for option in {one.name: one for one in options if one.name or one is first}.values():
            kinds = _kinds_for(self._launch.rules, launcher, option.name) if option.values else ()
            kind = next((one for one in kinds if self._fits(one, option, beside)), None)
            if kind is None or (nested and kind.holds == "options"):
                continue
            if named := named_settings(self._job, self._launch, kind, option):
                self.named.append(named)
                self._owners[named] = layer
                self._store(layer, named)

    def _fits(self, kind: SettingsKind, option: Option, beside: Sequence[Option]) -> bool:
        word, program = option.values[0], self._launch.program
        if is_inline(word):
            if kind.holds in ("options", "hosts") or not _may_be_json(kind, option):
                return False
        elif known_end(word) not in kind.files:
            return False
        if kind.programs and (program.short_name if program else "") not in NameSet(kind.programs):
            return False
        return not kind.evidence or any(dashed(one.name) in kind.evidence for one in beside)

    def _store(self, layer: Layer | None, named: NamedSettings) -> None:
        document = named.document
        if document.problem or not document.complete:
            return
        if named.kind.holds == "hosts" and layer:
            for name, text in _host_options(layer, named).items():
                span, line = named.place(next(iter(document.entries.values())).start)
                self._add(layer, name, named.option.spelling, (Text(text, span),), span, line)
        elif named.kind.holds == "options":
            # accelerate groups its options into sections. In a recipe, a section is a value.
            for keys, entry in document.entries.items():
                is_plain = entry.value is not None and not isinstance(entry.value, Container)
                if is_plain and len(keys) <= (2 if layer else 1):
                    name = f"--{dashed(keys[-1]) if layer else keys[-1]}"
                    place = named.place(entry.key_at)
                    self._add(layer, name, keys[-1], named.value_of(entry), *place)

    def _add(
        self,
        layer: Layer | None,
        name: str,
        spelling: str,
        value: Value,
        span: Span | None,
        line: FileLine | None,
    ) -> None:
        word = Field(value)
        option = Option("flag", name, spelling, (word,), (Field((Text(name, span),)), word))
        self._stored.setdefault(layer, []).append(option)
        if line:
            self.lines[option] = line


@lru_cache(maxsize=4096)
def _kinds_for(rules: Rules, launcher: str, option: str) -> tuple[SettingsKind, ...]:
    """Those of later packs first. An option without a name is the first argument."""
    return tuple(
        kind
        for kind in reversed(rules.of_type(SettingsKind))
        if kind.launcher == launcher
        if (dashed(option) in kind.options if option else kind.first_argument)
    )


def _is_file(option: Option) -> bool:
    return option.kind == "positional" and "." in known_end(option.values[0])


def _may_be_json(kind: SettingsKind, option: Option) -> bool:
    """Braces also mark templates and patterns, so an unknown option needs a key in quotes."""
    if kind.syntax != "literal":
        return True
    text = option.values[0].known_start
    key, colon, _ = text.strip().removeprefix("{").partition(":")
    return bool(colon) and key.strip()[:1] in ('"', "'") and "{{" not in text


def _host_options(layer: Layer, named: NamedSettings) -> dict[str, str]:
    """The options that would say what a host file says."""
    slots = {host: entry.value for (host,), entry in named.document.entries.items()}
    concepts = layer.spec.topology
    if not slots or named.document.repeated or None in slots.values():
        return {}
    if "hosts" in concepts:
        return {concepts["hosts"][0]: ",".join(f"{host}:{size}" for host, size in slots.items())}
    if layer.option("--include", "--exclude"):
        return {}
    counts = {"nodes": len(slots)}
    if len(sizes := set(slots.values())) == 1:
        counts["processes_per_node"] = int(str(sizes.pop()))
    return {concepts[key][0]: str(count) for key, count in counts.items() if key in concepts}
