"""The values that the scripts of a family have in one place."""

from collections import Counter
from dataclasses import dataclass, field

from transpile.rewrite.fold.recipes import FIELD_PREFIX, FieldKind, FieldValue


@dataclass(eq=False)
class ValueColumn:
    """It becomes a field if its values differ, and else a shared variable or plain text."""

    kind: FieldKind
    names: tuple[str, ...]  # for its field, the best first
    # By the script's number. A script that never comes to a read of it has none.
    values: dict[int, FieldValue] = field(default_factory=dict)
    setting: str = ""  # the scripts' variable for it, if the merged script can assign that
    reads: int = 0  # in the merged script
    is_knob: bool = False  # it is a field even if all scripts agree, so that a run can set it
    comments: tuple[str, ...] = ()
    template_variable: str = ""  # whose value takes the place of `{NAME}` where it is read
    name: str = ""  # that of its field, once the fields have names

    @property
    def variable(self) -> str:
        return self.name and FIELD_PREFIX + self.name

    @property
    def is_field(self) -> bool:
        differs = self.kind is not FieldKind.TEXT or len(set(self.values.values())) > 1
        return self.reads > 0 and (differs or self.is_knob)

    @property
    def commonest(self) -> tuple[FieldValue, int]:
        """With its count. A tie goes to leaving out, and then to the first script."""
        counts = Counter(value for _, value in sorted(self.values.items()))
        return max(counts.items(), key=lambda one: (one[1], not one[0]))
