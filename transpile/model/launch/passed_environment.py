"""The variables that a launcher or a wrapper hands to its program: `env A=1`, `mpirun -x A`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from transpile.model.ir.values import Field, Value, constant
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import Option, split_value, without_start

_ASSIGNED = re.compile(r"([A-Za-z_]\w*)=")


@dataclass(frozen=True, slots=True, eq=False)
class PassedVariable:
    name: str  # empty if it is not known
    value: Value | None  # None where the caller's variable is passed on
    option: Option
    yields: bool = False  # to a variable of that name which the caller exports


def passed_variables(layer: Layer) -> Iterator[PassedVariable]:
    spec = layer.spec
    for option in layer.options:
        if option.kind == "assignment":
            yield PassedVariable(option.name, option.values[0].value, option)
        elif (separator := list_separator(layer, option)) is None:
            continue
        elif len(option.values) == 2 and not separator:
            yield PassedVariable(option.text or "", option.values[1].value, option)
        else:
            whole = option.values[-1].value
            entries = split_value(whole, separator) if separator else [whole]
            own = [one for one in entries if constant(one) != spec.environment_inherits]
            yields = bool(spec.environment_inherits) and len(own) < len(entries)
            for entry in map(Field, filter(None, own)):
                if found := _ASSIGNED.match(entry.known_start):
                    yield PassedVariable(
                        found[1], without_start(entry, found.end()).value, option, yields
                    )
                else:
                    yield PassedVariable(entry.text or "", None, option)


def list_separator(layer: Layer, option: Option) -> str | None:
    """What parts the variables in an option: "" if it holds one, and None if it holds none."""
    spec = layer.spec
    if option.name in spec.environment_options and option.values:
        return spec.environment_separator
    is_parameter = option.name in spec.parameter_options and len(option.values) == 2
    return ";" if is_parameter and option.text == spec.environment_parameter else None
