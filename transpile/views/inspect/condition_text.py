"""Conditions in words. One that is too long, or that no reader could check, names its subjects."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from transpile.model.ir import values as ir
from transpile.model.ir.named_values import NamedValues
from transpile.model.ir.path_table import Alternatives, Explanation
from transpile.model.ir.paths import Decision
from transpile.syntax.source import Source
from transpile.views.inspect.launch_rows import place

_MOST_DECISIONS = 10  # in one condition, where a list of what one subject may be counts once
_MOST_SUBJECTS = 4
_LISTED = {"=": " is ", "-eq": " is ", "match": " matches "}


class ConditionText:
    def __init__(self, names: NamedValues, main: Source) -> None:
        self._names, self._main = names, main

    def of_row(self, explanation: Explanation | None) -> str:
        """Such as `if $1 is "a"`, `unless ...` or `depending on ...`. Empty for always."""
        if explanation is None:
            return ""
        forms = [
            (word, form)
            for word, form in (("if", explanation.holds_if), ("unless", explanation.fails_if))
            if form and self._is_readable(form)
        ]
        if not forms:
            return self._depending(explanation.depends_on) or "on some paths"
        word, form = min(forms, key=lambda one: _size(one[1]))
        return f"{word} {self._either(form)}"

    def of_launch(self, conditions: Sequence[Explanation]) -> str:
        """What follows "Only", given conditions that must all hold. Empty for always."""
        forms: list[Alternatives] = []
        unclear: list[Explanation] = []
        for one in conditions:
            if one.holds_if and self._is_readable(one.holds_if):
                forms.append(one.holds_if)
            else:
                unclear.append(one)
        texts = [
            f"({self._either(form)})"
            if len(form) > 1 and len(conditions) > 1
            else self._either(form)
            for form in forms
        ]
        parts = [f"if {' and '.join(texts)}"] if texts else []
        if unclear:
            depending = self._depending(one for some in unclear for one in some.depends_on)
            parts.append(f"on some paths, {depending}".removesuffix(", "))
        return ", and then only ".join(parts)

    def _is_readable(self, form: Alternatives) -> bool:
        decisions = [one for part in form for one in part]
        if any(self._names.loop_of(one.test) or _is_nameless(one) for one in decisions):
            return False
        opaque = {one.test for one in decisions if one.operator == "?"}
        if len({test.wording for test in opaque}) < len(opaque):
            return False  # one command, run twice
        return sum(len(parts[0]) for parts in _grouped(form).values()) <= _MOST_DECISIONS

    def _either(self, form: Alternatives) -> str:
        """`$1 is "a" or "b"` does not say the subject twice."""
        texts = []
        for start, parts in _grouped(form).items():
            each = [" and ".join(map(self._decision, part)) for part in parts]
            if isinstance(start, str):
                each = [start + _enumerated([one.removeprefix(start) for one in each], "or")]
            texts += each
        return ", or ".join(texts)

    def _decision(self, decision: Decision) -> str:
        """Each `$?` is another command's status."""
        text, span = str(decision), decision.test.span
        return f"{text} ({place(span, self._main)})" if span and "$?" in text else text

    def _depending(self, decisions: Iterable[Decision]) -> str:
        subjects = list(dict.fromkeys(text for one in decisions for text in self._subjects(one)))
        if len(subjects) > _MOST_SUBJECTS:
            subjects[_MOST_SUBJECTS - 1 :] = [f"{len(subjects) - _MOST_SUBJECTS + 1} more"]
        return f"depending on {_enumerated(subjects, 'and')}" if subjects else ""

    def _subjects(self, decision: Decision) -> Iterator[str]:
        if loop := self._names.loop_of(decision.test):
            file = "" if loop.source is self._main else f" of {PurePath(loop.source.name).name}"
            yield f"the loop on line {loop.line}{file}"
        elif decision.operator == "unset":  # asked of each export that a branch sets
            return
        elif decision.operator == "?":
            yield from () if _is_nameless(decision) else [f"whether {decision.test.wording[0]}"]
        elif symbols := [one for value in decision.operands for one in ir.symbols(value)]:
            yield from (ir.render((one,)) for one in symbols)
        elif len(decision.operands) == 1:  # a file
            yield ir.render(decision.operands[0])


def _is_nameless(decision: Decision) -> bool:
    return decision.operator == "?" and decision.test.span is None


def _size(form: Alternatives) -> int:
    """How hard a condition is to read. A negated test counts for more."""
    return sum(2 if decision.holds else 3 for part in form for decision in part)


def _start_of(part: Sequence[Decision]) -> str | None:
    """`$1 is `, for an alternative that says just that of some known text."""
    first = part[0]
    if len(part) > 1 or not first.holds or first.operator not in _LISTED:
        return None
    start = ir.render(first.operands[0]) + _LISTED[first.operator]
    return start if str(first).startswith(start) else None


def _grouped(form: Alternatives) -> dict[object, Alternatives]:
    """The alternatives that differ only in what their subject is, together."""
    groups: dict[object, Alternatives] = {}
    for number, part in enumerate(form):
        groups.setdefault(_start_of(part) or number, []).append(part)
    return groups


def _enumerated(texts: Sequence[str], word: str) -> str:
    *others, last = texts
    return f"{', '.join(others)} {word} {last}" if others else last
