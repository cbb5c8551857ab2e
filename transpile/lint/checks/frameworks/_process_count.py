"""How many processes, nodes and visible devices a launch has."""

from dataclasses import replace

from transpile.lint.checks import LintContext
from transpile.lint.checks.frameworks._quantity_values import QuantityValue, combined, explained
from transpile.model.launch.launches import Launch
from transpile.model.launch.visible_devices import device_lists, widest
from transpile.packs.expressions import UNKNOWN


def process_count(context: LintContext, launch: Launch) -> QuantityValue:
    launcher, settings = launch.launcher, context.settings_of(launch)
    if launcher is None or launcher.spec.starts != "rank":
        return QuantityValue(UNKNOWN)
    program = launch.program
    if program and program.kind == "python" and not (program.word.text or ".py").endswith(".py"):
        return QuantityValue(UNKNOWN)  # a value with blanks has cut the launcher's options short
    topology = settings.topology
    total, caveats = topology.world_size, []
    counted_by_hosts = launcher.started == "job" and "world_size" not in launcher.spec.topology
    if counted_by_hosts and not (topology.nodes or topology.host_file or launcher.open_ended):
        total, caveats = topology.processes_per_node, ["unless a default host file adds nodes"]
        # Told nothing else, deepspeed starts a process for each visible device.
        chooses_devices = launcher.option("--include", "--exclude")
        if total is None and launcher.spec.id == "deepspeed" and not chooses_devices:
            masked = device_count(context, launch)
            return replace(masked, caveats=(*caveats, *masked.caveats))
    if total is None or not total.number:
        return QuantityValue(UNKNOWN)
    if launcher.open_ended:
        caveats.append(f"unless further options reach {launcher.spec.id}")
    lines = settings.lines_of(topology.nodes, topology.processes_per_node, total)
    if lines and topology.host_file:
        caveats.append("with the hosts that are listed now")
    parts = [
        explained(context, title, one.value, one.span)
        for title, one in (
            ("the node count", topology.nodes),
            ("the process count per node", topology.processes_per_node),
            ("the process count", topology.world_size),
        )
        if one and one.given_by != "derived"
    ]
    found = combined(total.number, parts)
    return replace(found, span=None, caveats=(*caveats, *found.caveats), lines=lines)


def node_count(context: LintContext, launch: Launch) -> QuantityValue:
    nodes = context.settings_of(launch).topology.nodes
    return explained(context, "", nodes.value if nodes else (), None)


def device_count(context: LintContext, launch: Launch) -> QuantityValue:
    count, devices = widest(device_lists(launch)) or (0, None)
    if not count or devices is None:
        return QuantityValue(UNKNOWN)
    return replace(explained(context, devices.given_by, devices.value, devices.span), value=count)
