"""A family to its folds: merge the scripts, check each recipe, and take out the misfits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transpile.packs import Rules
from transpile.rewrite.fold.checking import difference
from transpile.rewrite.fold.drafting import MergedFamily, draft_fold
from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.merging.table import MOST_BRANCHING, OTHER_WAY
from transpile.rewrite.fold.naming import natural_order
from transpile.rewrite.fold.recipes import Fold

# Of the scripts' lines, for a launcher without its helpers.
_LARGEST_SHARE = 0.75
# Two scripts are worth a launcher only if they are close twins, and long.
_LARGEST_SHARE_OF_TWO, _LEAST_SAVING_OF_TWO = 0.6, 40
_OWN_FAMILY = 6  # scripts
_DIFFERS = "it differs from its near-copies in more than values"


@dataclass
class Folded:
    folds: list[Fold] = field(default_factory=list)
    stayed: dict[Path, str] = field(default_factory=dict)  # with the reason


def fold_family(members: Sequence[Member], rules: Rules) -> Folded:
    """Scripts that would bend the launcher are taken out, and may make one of their own."""
    result = Folded()
    pending = [sorted(members, key=lambda one: natural_order(one.path))]
    reasons = {one.path: _DIFFERS for one in members}
    while pending:
        family = pending.pop()
        outliers: list[Member] = []
        while family[1:]:
            draft = draft_fold(family)
            misfits = draft.misfits or _benders(draft) or _differing(draft, family, rules)
            if not misfits:
                break
            reasons |= {family[number].path: reason for number, reason in misfits.items()}
            outliers += [family[number] for number in misfits]
            family = [one for number, one in enumerate(family) if number not in misfits]
        if family[1:] and _is_much_shorter(draft):
            result.folds.append(draft.fold)
        elif family[1:]:
            reason = "a launcher would not be much shorter than its near-copies"
            result.stayed |= {one.path: reason for one in family}
        else:
            result.stayed |= {one.path: reasons[one.path] for one in family}
        if family and outliers:
            pending.append(sorted(outliers, key=lambda one: natural_order(one.path)))
        else:
            result.stayed |= {one.path: reasons[one.path] for one in outliers}
    return result


def _benders(draft: MergedFamily) -> dict[int, str]:
    """If it has too many branches to read as one job, the few scripts that cause most of them."""
    branches, recipes = draft.branches, len(draft.fold.recipes)
    # Enough scripts that do something another way are better served by a launcher of their own.
    is_mixed = any(one.weight >= OTHER_WAY and len(one.scripts) >= _OWN_FAMILY for one in branches)
    if not is_mixed and sum(one.weight for one in branches) <= min(MOST_BRANCHING, 2 * recipes - 2):
        return {}

    def relief(scripts: frozenset[int]) -> float:
        return sum(one.weight for one in branches if one.scripts <= scripts) / len(scripts)

    worst = max((one.scripts for one in branches), key=relief)
    return dict.fromkeys(sorted(worst), _DIFFERS)


def _differing(draft: MergedFamily, members: Sequence[Member], rules: Rules) -> dict[int, str]:
    if not _is_much_shorter(draft):
        return {}
    found = {at: difference(draft, at, member, rules) for at, member in enumerate(members)}
    return {number: reason for number, reason in found.items() if reason}


def _is_much_shorter(draft: MergedFamily) -> bool:
    before = draft.fold.script_lines
    if draft.fold.recipes[2:]:
        return draft.lines <= _LARGEST_SHARE * before
    return draft.lines <= min(_LARGEST_SHARE_OF_TWO * before, before - _LEAST_SAVING_OF_TWO)
