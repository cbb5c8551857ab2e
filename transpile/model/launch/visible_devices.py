"""How many devices a launch can see."""

import re
from collections.abc import Sequence

from transpile.model.launch.launches import Launch
from transpile.model.launch.topology import Setting


def device_lists(launch: Launch) -> list[Setting]:
    return [
        Setting(value, name)
        for name, value in launch.environment.items()
        if name.endswith("_VISIBLE_DEVICES") and "NOSET" not in name
    ]


def widest(lists: Sequence[Setting]) -> tuple[int, Setting] | None:
    """A script may set one list for each kind of device. The count is 0 if it is not known."""
    if not all(re.fullmatch(r"\d+(, ?\d+)*,?", one.text or "") for one in lists):
        return 0, lists[0]
    counted = ((len(re.findall(r"\d+", str(one))), one) for one in lists)
    return max(counted, key=lambda pair: pair[0], default=None)
