"""How many nodes and processes a launcher or a batch header asks for, and where each is set."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import takewhile

from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.job import Directive, Job
from transpile.model.launch import rank_placement
from transpile.model.launch.layers import Layer, read_options
from transpile.model.launch.options import Option, known_end, last_option, places, split_value
from transpile.packs import CommandSpec, Rules
from transpile.packs.commands import GPU_CONCEPTS
from transpile.syntax.source import Span

_COUNTS = ("nodes", "processes_per_node", "world_size")
NEXT_COMPONENT = (("hetjob",), ("packjob",))
# Read by torch's env:// start-up, under a launcher that does not set them itself.
_RENDEZVOUS_VARIABLES = {"master_address": "MASTER_ADDR", "master_port": "MASTER_PORT"}


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    value: ir.Value
    given_by: str  # an option as it was spelled, a variable, "default" or "derived"
    option: Option | None = None

    @property
    def text(self) -> str | None:
        return ir.constant(self.value)

    @property
    def number(self) -> int | None:
        return rank_placement.count(self.text)

    @property
    def span(self) -> Span | None:
        """Where the value was written, or else where the option was."""
        return next(iter(places(self.value)), self.option.span if self.option else None)

    def __str__(self) -> str:
        return ir.render(self.value)


@dataclass(frozen=True, slots=True)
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
    uneven: bool = False  # the nodes get different numbers of ranks

    def settings(self) -> dict[str, Setting]:
        found = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: one for name, one in found.items() if isinstance(one, Setting)}


@dataclass(frozen=True, slots=True)
class BatchHeader:
    """The scheduler lines that take effect."""

    spec: CommandSpec  # the launcher that takes the same options
    options: tuple[Option, ...]  # of the first component, in which a step runs by default
    heterogeneous: bool = False  # further components follow

    @property
    def asked(self) -> dict[str, Setting]:
        """What the lines state, or else imply by their GPUs."""
        found = _from_options(self.spec, self.options)
        gpus = {key: found.pop(key) for key in GPU_CONCEPTS if key in found}
        sharing = gpus.get("processes_per_gpu") or gpus.get("gpus_per_process")
        if sharing and "world_size" not in found and "processes_per_node" not in found:
            texts = {key: setting.text or "" for key, setting in gpus.items()}
            if implied := rank_placement.tasks_from_gpus(texts, _number(found, "nodes")):
                found[implied[0]] = _made(str(implied[1]), sharing.given_by, sharing.option)
        return found

    @property
    def topology(self) -> Topology:
        return _spread(self.asked)


def batch_header(job: Job, rules: Rules) -> BatchHeader | None:
    for spec in rules.launchers.values():
        lines = [one for one in job.directives if spec.directive and one.effective]
        lines = [one for one in lines if one.span.text.startswith(spec.directive)]
        first = list(takewhile(lambda line: line.words not in NEXT_COMPONENT, lines))
        options = tuple(
            option
            for directive in first
            for option in read_options(spec, list(directive_words(directive)), rules)
        )
        if options:
            return BatchHeader(spec, options, len(first) < len(lines))
    return None


def directive_words(directive: Directive) -> Iterator[ir.Field]:
    span, searched = directive.span, 0
    for word in directive.words:
        at = span.text.find(word, searched)
        if at < 0:
            yield ir.Field((ir.Text(word, span),))
        else:
            searched = at + len(word)
            yield ir.Field(
                (ir.Text(word, Span(span.source, span.start + at, span.start + searched)),)
            )


def launcher_topology(
    layer: Layer,
    environment: Mapping[str, ir.Value],
    header: BatchHeader | None,
    rules: Rules,
    *,
    several_programs: bool = False,
    unknown: Collection[Option] = (),
) -> Topology:
    """The values of the options in `unknown` are not relied on, unless the header gives them."""
    spec = layer.spec
    found = _from_option_variables(spec, environment) | _from_options(spec, layer.options)
    found = {key: setting for key, setting in found.items() if key not in GPU_CONCEPTS}
    for key, setting in found.items():
        if setting.option in unknown and setting.text is not None:
            symbol = ir.Symbol(ir.Origin.UNKNOWN, key, key, Shape())
            found[key] = Setting((symbol,), setting.given_by, setting.option)
    hosts = found.pop("hosts", None)
    if header:
        found = {key: _resolve(setting, header, rules) for key, setting in found.items()}
        if header.spec is spec and not layer.open_ended and not in_other_component(layer.options):
            found = _inherited(found, header) | found
    if not layer.open_ended:
        found = {key: _made(text, "default") for key, text in spec.defaults.items()} | found
    for concept, name in _RENDEZVOUS_VARIABLES.items():
        if concept not in spec.variables and name in environment and spec.starts != "job":
            found.setdefault(concept, Setting(environment[name], name))
    if several_programs:  # the counts hold for the first program alone
        return _topology({key: setting for key, setting in found.items() if key not in _COUNTS})
    if hosts is not None:
        return _on_hosts(found, hosts, in_turn=_takes_turns(layer))
    if spec.placement == "spread":
        return _spread(found)
    if spec.placement == "fill" and not layer.open_ended:
        return _fill(found, layer, None if "host_file" in found else header)
    return _topology(found)


def one_process() -> Topology:
    """What a batch script starts without a launcher, whatever its allocation."""
    return _topology({concept: _made("1", "default") for concept in _COUNTS})


def in_other_component(options: Sequence[Option]) -> bool:
    """Whether a step may run outside the first component of a heterogeneous job."""
    group = last_option(options, "--het-group", "--pack-group")
    return group is not None and group.text != "0"


def _takes_turns(layer: Layer) -> bool:
    """Whether the hosts get one rank each in turn, as with `--map-by node`."""
    return _mapping(layer) == "node" or layer.option(*layer.spec.round_robin_with) is not None


def _mapping(layer: Layer) -> str:
    option = layer.option(*layer.spec.topology.get("mapping", ()))
    return str(option.value).partition(":")[0] if option else ""


def _number(found: Mapping[str, Setting], concept: str) -> int | None:
    return found[concept].number if concept in found else None


def _spread(found: dict[str, Setting]) -> Topology:
    """Slurm uses all its nodes. Beside a total, the count per node is only a maximum."""
    nodes, each, total = (_number(found, concept) for concept in _COUNTS)
    if total and each and "nodes" not in found:
        nodes = rank_placement.fill(total, each, None).nodes
    if total and nodes:
        return _placed(found, rank_placement.spread(total, nodes))
    if "nodes" in found and "world_size" in found and found["nodes"].text and not nodes:
        found = {key: one for key, one in found.items() if key != "processes_per_node"}  # a range
    return _topology(found)


def _fill(found: dict[str, Setting], layer: Layer, header: BatchHeader | None) -> Topology:
    """An MPI launcher takes its hosts, and their slots, from the batch job around it."""
    room = header.topology.settings() | header.asked if header else {}
    in_turn = _takes_turns(layer)
    nodes, total = _number(room, "nodes"), _number(found, "world_size")
    slots = _number(found if "processes_per_node" in found else room, "processes_per_node")
    if total and nodes and in_turn:
        return _placed(found, rank_placement.spread(total, nodes))
    if total and slots and not in_turn:
        return _placed(found, rank_placement.fill(total, slots, nodes))
    if "world_size" not in found:
        # A mapping such as `ppr:2:socket` counts by the machine, and not by the slots.
        by_slots = "processes_per_node" not in found and _mapping(layer) in ("", "slot", "node")
        limited = header is not None and "processes_per_node" in header.asked
        count = "processes_per_node" if limited else "world_size"
        implied = ("nodes", count) if by_slots else ("nodes",)
        found = {key: room[key] for key in implied if key in room} | found
    return _topology(found)


def _on_hosts(found: dict[str, Setting], hosts: Setting, *, in_turn: bool) -> Topology:
    if not hosts.text:
        return _topology(found)
    listed = list(rank_placement.host_slots(hosts.text).values())
    each, total = _number(found, "processes_per_node"), _number(found, "world_size")
    slots = [each or size or 1 for size in listed]
    if total and (each or "processes_per_node" not in found):
        by_turns = in_turn and not each
        placed = (
            rank_placement.spread(total, len(slots))
            if by_turns
            else rank_placement.fill_hosts(total, slots)
        )
        return _placed(found, placed, hosts)
    implied = {"nodes": len(listed)}
    if len(set(listed)) == 1 and listed[0] and "world_size" not in found:
        implied["processes_per_node"] = listed[0]
    made = {
        key: _made(str(number), hosts.given_by, hosts.option) for key, number in implied.items()
    }
    return _topology(made | found)


def _placed(
    found: dict[str, Setting], placed: rank_placement.Placement, source: Setting | None = None
) -> Topology:
    """Put the counts that result in place of those that were only limits."""
    found = dict(found)
    given_by, option = (source.given_by, source.option) if source else ("derived", None)
    for concept, number in (("nodes", placed.nodes), ("processes_per_node", placed.each)):
        if number is None:
            found.pop(concept, None)
        elif _number(found, concept) != number:
            found[concept] = _made(str(number), given_by, option)
    return Topology(**found, uneven=placed.each is None)


def _topology(found: dict[str, Setting]) -> Topology:
    return Topology(**_derive(found), uneven=False)


def _made(text: str, given_by: str, option: Option | None = None) -> Setting:
    return Setting((ir.Text(text),), given_by, option)


def _from_option_variables(
    spec: CommandSpec, environment: Mapping[str, ir.Value]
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
        if [ir.constant(part) for part in parts[0:3:2]] == ["ppr", "node"]:
            found["processes_per_node"] = Setting(parts[1], mapping.given_by, mapping.option)
    if (listing := found.pop("devices", None)) and listing.text:
        entries = [entry.partition(":") for entry in listing.text.split("@")]
        hosts = {host for host, _, _ in entries}
        sizes = {len(devices.split(",")) if devices else 0 for _, _, devices in entries}
        found.setdefault("nodes", _made(str(len(hosts)), listing.given_by, listing.option))
        if len(sizes) == 1 and len(hosts) == len(entries) and (each := sizes.pop()):
            made = _made(str(each), listing.given_by, listing.option)
            found.setdefault("processes_per_node", made)
    return found


def _split_endpoint(endpoint: Setting) -> dict[str, Setting]:
    *host, port = split_value(endpoint.value, ":")
    if len(host) != 1 or known_end(ir.Field(port)).endswith("]"):
        return {"master_address": endpoint}
    return {
        "master_address": Setting(host[0], endpoint.given_by, endpoint.option),
        "master_port": Setting(port, endpoint.given_by, endpoint.option),
    }


def _resolve(setting: Setting, header: BatchHeader, rules: Rules) -> Setting:
    """`--nnodes $SLURM_NNODES` is the number that the header asks for."""
    symbol = setting.value[0] if len(setting.value) == 1 else None
    if not isinstance(symbol, ir.Symbol) or symbol.origin not in (
        ir.Origin.ENVIRONMENT,
        ir.Origin.SOURCED,
    ):
        return setting
    tables = [p.variables for p in rules.platforms if p.directive == header.spec.directive]
    for concept, asked in header.topology.settings().items():
        if any(table.get(concept) == symbol.name for table in (header.spec.variables, *tables)):
            return Setting(asked.value, setting.given_by, setting.option)
    return setting


def _inherited(own: Mapping[str, Setting], header: BatchHeader) -> dict[str, Setting]:
    """What a step takes over from its allocation, given the counts that it states itself."""
    asked = {key: setting for key, setting in header.asked.items() if key in _COUNTS}
    if "world_size" in own:
        nodes = header.topology.nodes
        return {"nodes": nodes} if nodes else {}
    return asked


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


def _compute(left: Setting, operator: str, right: Setting) -> ir.Value | None:
    # `auto`, `1:4` and an empty value are no counts.
    if any(side.text is not None and side.number is None for side in (left, right)):
        return None
    if left.number is not None and right.number is not None:
        if operator == "*":
            return (ir.Text(str(left.number * right.number)),)
        even = right.number and not left.number % right.number
        return (ir.Text(str(left.number // right.number)),) if even else None
    if right.number == 1:
        return left.value
    if left.number == 1 and operator == "*":
        return right.value
    return (ir.Operation(f"arith{operator}", (left.value, right.value), Shape(integer=True)),)
