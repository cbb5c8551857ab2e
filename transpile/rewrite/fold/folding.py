"""A family to its fold: merge the scripts, check each recipe, and take out the misfits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transpile.packs import Rules
from transpile.rewrite.fold.checking import difference
from transpile.rewrite.fold.drafting import MergedFamily, draft_fold
from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.naming import natural_order
from transpile.rewrite.fold.recipes import Fold

# Of the scripts' lines, for a launcher without its helpers. Two scripts must be close twins.
_LARGEST_SHARE, _LARGEST_SHARE_OF_TWO = 0.75, 0.6


@dataclass
class Folded:
    folds: list[Fold] = field(default_factory=list)
    stayed: dict[Path, str] = field(default_factory=dict)  # with the reason


def fold_family(members: Sequence[Member], rules: Rules) -> Folded:
    result = Folded()
    members = sorted(members, key=lambda one: natural_order(one.path))
    if len(members) == 1:
        result.stayed[members[0].path] = "it has no near-copy"
        return result
    while len(members) > 1:
        draft = draft_fold(members)
        misfits = draft.misfits or _differing(draft, members, rules)
        if not misfits:
            share = _LARGEST_SHARE if members[2:] else _LARGEST_SHARE_OF_TWO
            if draft.lines > share * draft.fold.script_lines:
                break
            result.folds.append(draft.fold)
            return result
        result.stayed |= {members[number].path: reason for number, reason in misfits.items()}
        members = [one for number, one in enumerate(members) if number not in misfits]
    for member in members:
        result.stayed[member.path] = "a launcher would not be much shorter than its near-copies"
    return result


def _differing(draft: MergedFamily, members: Sequence[Member], rules: Rules) -> dict[int, str]:
    found = {at: difference(draft, at, member, rules) for at, member in enumerate(members)}
    return {number: reason for number, reason in found.items() if reason}
