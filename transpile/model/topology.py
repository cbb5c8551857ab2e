"""How many nodes and processes a launcher or a batch header asks for, and where each is set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields

from transpile.model.facts import Shape
from transpile.model.job import Directive, Job
from transpile.model.layers import Layer, read_options
from transpile.model.options import Option, known_end, last_option, places, split_value
from transpile.model.values import Field, Operation, Origin, Symbol, Text, Value, constant, render
from transpile.packs import CommandSpec, Rules
from transpile.records import record
from transpile.syntax.source import Span

_COUNTS = ("nodes", "processes_per_node", "world_size")
# Read by torch's env:// start-up, under a launcher that does not set them itself.
_RENDEZVOUS_VARIABLES = {"master_address": "MASTER_ADDR", "master_port": "MASTER_PORT"}


@record(slots=True, eq=False)
class Setting:
    value: Value
    given_by: str  # an option as it was spelled, a variable, "default" or "derived"
    option: Option | None = None

    @property
    def text(self) -> str | None:
        return constant(self.value)

    @property
    def number(self) -> int | None:
        found = re.fullmatch(r"[0-9]{1,18}", self.text or "")
        return int(found[0]) if found else None

    @property
    def span(self) -> Span | None:
        """Where the value was written, or else where the option was."""
        return next(iter(places(self.value)), self.option.span if self.option else None)

    def __str__(self) -> str:
        return render(self.value)


@record(slots=True)
class Topology:
    """None stands for what the script leaves to a host file, a configuration or the machine."""

    nodes: Setting | None = None
    processes_per_node: Setting | None = None
    world_size: Setting | None = None
    node_rank: Setting | None = None
    master_address: Setting | None = None
    master_port: Setting | None = None
    host_file: Setting | None = None
    config_file: Setting | None = None

    def settings(self) -> dict[str, Setting]:
        return {f.name: setting for f in fields(self) if (setting := getattr(self, f.name))}


@record(slots=True)
class BatchHeader:
    """The scheduler lines that take effect."""

    spec: CommandSpec  # the launcher that takes the same options
    options: tuple[Option, ...]

    @property
    def topology(self) -> Topology:
        return Topology(**_derive(_from_options(self.spec, self.options)))


def batch_header(job: Job, rules: Rules) -> BatchHeader | None:
    for spec in rules.launchers.values():
        options = tuple(
            option
            for directive in job.directives
            if spec.directive and directive.effective
            if directive.span.text.startswith(spec.directive)
            for option in read_options(spec, list(_directive_words(directive)), rules)
        )
        if options:
            return BatchHeader(spec, options)
    return None


def _directive_words(directive: Directive) -> Iterator[Field]:
    span, searched = directive.span, 0
    for word in directive.words:
        at = span.text.find(word, searched)
        if at < 0:
            yield Field((Text(word, span),))
        else:
            searched = at + len(word)
            yield Field((Text(word, Span(span.source, span.start + at, span.start + searched)),))


def launcher_topology(
    layer: Layer,
    environment: Mapping[str, Value],
    header: BatchHeader | None,
    rules: Rules,
    *,
    several_programs: bool = False,
) -> Topology:
    spec = layer.spec
    found = _from_option_variables(spec, environment) | _from_options(spec, layer.options)
    if header:
        asked = _from_options(header.spec, header.options)
        found = {key: _resolve(setting, header, rules) for key, setting in found.items()}
        if header.spec is spec and not layer.open_ended:
            found = _inherited(found, asked) | found
    if not layer.open_ended:
        found = {key: _made(text, "default") for key, text in spec.defaults.items()} | found
    for concept, name in _RENDEZVOUS_VARIABLES.items():
        if concept not in spec.variables and name in environment and spec.starts != "job":
            found.setdefault(concept, Setting(environment[name], name))
    if several_programs:  # the counts hold for the first program alone
        found = {key: setting for key, setting in found.items() if key not in _COUNTS}
    return Topology(**_derive(found))


def _made(text: str, given_by: str, option: Option | None = None) -> Setting:
    return Setting((Text(text),), given_by, option)


def _from_option_variables(
    spec: CommandSpec, environment: Mapping[str, Value]
) -> dict[str, Setting]:
    found: dict[str, Setting] = {}
    for concept, options in spec.topology.items():
        name = spec.option_variable_prefix + options[0].lstrip("-").replace("-", "_").upper()
        if spec.option_variable_prefix and name in environment:
            found[concept] = Setting(environment[name], name)
    return _unpack(found)


def _from_options(spec: CommandSpec, options: tuple[Option, ...]) -> dict[str, Setting]:
    found: dict[str, Setting] = {}
    for concept, names in spec.topology.items():
        if option := last_option(options, *names):
            value = option.value.value if option.value else ()
            found[concept] = Setting(value, option.spelling, option)
    found = _unpack(found)
    for name, implied in spec.implied.items():
        if option := last_option(options, name):
            found |= {key: _made(text, option.spelling, option) for key, text in implied.items()}
    return found


def _unpack(found: dict[str, Setting]) -> dict[str, Setting]:
    """Replace settings that state several things at once by what they state."""
    if endpoint := found.pop("endpoint", None):
        found.pop("master_port", None)
        found |= _split_endpoint(endpoint)
    if mapping := found.pop("mapping", None):
        parts = split_value(mapping.value, ":")
        if [constant(part) for part in parts[0:3:2]] == ["ppr", "node"]:
            found["processes_per_node"] = Setting(parts[1], mapping.given_by, mapping.option)
    for concept, separator in (("hosts", ","), ("devices", "@")):
        listing = found.pop(concept, None)
        if listing is None or not listing.text:
            continue
        entries = [entry.partition(":") for entry in listing.text.split(separator)]
        slots: dict[str, int | None] = {}
        for host, _, given in entries:
            count = len(given.split(",")) if concept == "devices" else _count(given)
            slots[host] = count if given and host not in slots else None
        counts = set(slots.values())
        total = found["world_size"].number if "world_size" in found else None
        each = counts.pop() if len(counts) == 1 else None
        if each and total is not None and total != each * len(slots):
            continue  # the hosts are not filled evenly
        found.setdefault("nodes", _made(str(len(slots)), listing.given_by, listing.option))
        if each:
            made = _made(str(each), listing.given_by, listing.option)
            found.setdefault("processes_per_node", made)
    return found


def _count(text: str) -> int | None:
    return _made(text, "").number


def _split_endpoint(endpoint: Setting) -> dict[str, Setting]:
    *host, port = split_value(endpoint.value, ":")
    if len(host) != 1 or known_end(Field(port)).endswith("]"):
        return {"master_address": endpoint}
    return {
        "master_address": Setting(host[0], endpoint.given_by, endpoint.option),
        "master_port": Setting(port, endpoint.given_by, endpoint.option),
    }


def _resolve(setting: Setting, header: BatchHeader, rules: Rules) -> Setting:
    """`--nnodes $SLURM_NNODES` is the number that the header asks for."""
    symbol = setting.value[0] if len(setting.value) == 1 else None
    if not isinstance(symbol, Symbol) or symbol.origin not in (Origin.ENVIRONMENT, Origin.SOURCED):
        return setting
    tables = [p.variables for p in rules.platforms if p.directive == header.spec.directive]
    for concept, asked in header.topology.settings().items():
        if any(table.get(concept) == symbol.name for table in (header.spec.variables, *tables)):
            return Setting(asked.value, setting.given_by, setting.option)
    return setting


def _inherited(own: Mapping[str, Setting], asked: Mapping[str, Setting]) -> dict[str, Setting]:
    """What a step takes over from its allocation, given the counts that it states itself."""
    if "world_size" in own:
        tasks = own["world_size"].number
        nodes = asked["nodes"].number if "nodes" in asked else None
        # With a limit per node, fewer tasks may not need all nodes.
        fits = tasks and nodes and tasks >= nodes and "processes_per_node" not in own
        return {"nodes": asked["nodes"]} if fits else {}
    partial = any(key in own for key in _COUNTS)
    return {k: v for k, v in asked.items() if k in _COUNTS and not (partial and k == "world_size")}


def _derive(found: dict[str, Setting]) -> dict[str, Setting]:
    """Any two of the counts give the third."""
    nodes, each, total = map(found.get, _COUNTS)
    if nodes and each and not total:
        key, derived = "world_size", _compute(nodes, "*", each)
    elif total and nodes and not each:
        key, derived = "processes_per_node", _compute(total, "/", nodes)
    elif total and each and not nodes:
        key, derived = "nodes", _compute(total, "/", each)
    else:
        return found
    return found | {key: Setting(derived, "derived")} if derived else found


def _compute(left: Setting, operator: str, right: Setting) -> Value | None:
    # `auto`, `1:4` and an empty value are no counts.
    if any(side.text is not None and side.number is None for side in (left, right)):
        return None
    if left.number is not None and right.number is not None:
        if operator == "*":
            return (Text(str(left.number * right.number)),)
        even = right.number and not left.number % right.number
        return (Text(str(left.number // right.number)),) if even else None
    if right.number == 1:
        return left.value
    if left.number == 1 and operator == "*":
        return right.value
    return (Operation(f"arith{operator}", (left.value, right.value), Shape(integer=True)),)
