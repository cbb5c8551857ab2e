"""Moves the exports that only a few scripts have into their recipes."""

import re
from collections.abc import Sequence

from transpile.rewrite.fold.merging.table import FamilyTable, Slot
from transpile.rewrite.fold.outline import LAUNCH, Body, Statement, statements_in

# They change what the script itself does, so an emitter has to see where they are set.
_READ_BY_THE_SHELL = re.compile(r"TZ|LANG|LC_\w+|HOME|PATH|CDPATH|TMPDIR|PWD")


def move_rare_exports(slots: Sequence[Slot], table: FamilyTable) -> int:
    """Takes them out of the slots. Returns the place ahead of which a recipe's `env` applies."""
    reach = {
        (place, number): _reach(slots, place, number)
        for place, slot in enumerate(slots[:-1])
        if 2 * len(slot) < len(table.members) or len(slot) == 1
        for number, statement in slot.items()
        if _is_constant_export(statement, table, number)
    }
    launches = [at for at, slot in enumerate(slots) if any(map(_launches, slot.values()))]
    # An owner expects a new entry of `env` to reach the job, and to win over the shared exports.
    places = range(max(min(launches, default=len(slots)), 0) + 1)[: len(slots)]
    exports = [at for at in places if any(one.is_export for one in slots[at].values())]
    usual = max(exports, default=-1) + 1
    best = max(places, key=lambda at: (sum(at in one for one in reach.values()), -abs(at - usual)))
    for (place, number), span in reach.items():
        if best in span:
            statement = slots[place].pop(number)
            assert statement.value
            table.env[number][statement.variable] = statement.value.text or ""
            table.give_comments({number: statement.remarks}, statement.variable)
    return best


def _launches(statement: Statement) -> bool:
    return any(one.role == LAUNCH for one in statements_in(Body((statement,))))


def _is_constant_export(statement: Statement, table: FamilyTable, number: int) -> bool:
    is_read = table.members[number].setting_reads.get(statement.variable)
    is_constant = statement.value is not None and statement.value.text is not None
    is_plain = statement.parts[-2] == f"{statement.variable}=" if is_constant else False
    is_plain &= not _READ_BY_THE_SHELL.fullmatch(statement.variable)
    return statement.is_export and is_plain and not is_read and not statement.footprint.reads


def _reach(slots: Sequence[Slot], place: int, number: int) -> range:
    """The places to which one script's statement could move."""
    own = slots[place][number].footprint
    stops = [
        at
        for at, slot in enumerate(slots)
        if at != place and number in slot and own.conflicts_with(slot[number].footprint)
    ]
    start = max((at + 1 for at in stops if at < place), default=0)
    return range(start, min((at for at in stops if at > place), default=len(slots)) + 1)
