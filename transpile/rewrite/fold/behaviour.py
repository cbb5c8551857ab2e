"""What a job does, in a form that is equal for a script and for its recipe.

The merge works on syntax. This asks the model, so that a slip in the merge takes a script out of
its fold, and does not change its job.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from transpile.model.ir import splitting
from transpile.model.ir import values as ir
from transpile.model.job import Call, Export, Job
from transpile.model.launch.options import base_name, known_end
from transpile.packs import Rules
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.recipes import JOB_STATUS

_OPTION = re.compile(r"--?[A-Za-z]|[+~]*[A-Za-z_][\w@/-]*\.[\w.@/-]*=")
_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.@/-]*=")
_PURE = ("basename", "seq")
_ENDS_OPTIONS = re.compile(r"--|-m|-c|[|;&<>]+|[^=]*\.(py|sh)")


class CallDigest(NamedTuple):
    line: int
    digest: str


class Landmarks(NamedTuple):
    """What a script's options may and may not pass, besides its programs."""

    operands: Mapping[str, bool]  # variables among the options: may they be passed?
    pinned: frozenset[str]  # the identities of options that may not


def behaviour_of(job: Job, landmarks: Landmarks) -> tuple[CallDigest, ...]:
    digests = _Digests(landmarks, job.rules)
    calls = [one for one in job.calls if not _only_computes(one)]
    return tuple(CallDigest(one.outermost.span.line, digests.call(one)) for one in calls)


def _only_computes(call: Call) -> bool:
    """What it decides or prints shows in the other calls, or it only hands on their status."""
    if call.name == "exit" and any(read.name == JOB_STATUS for read in call.words[-1].via):
        return True
    return call.name in ("[", "test", ":") or (call.name in _PURE and call.context.captured)


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=10).hexdigest()


class _Digests:
    def __init__(self, landmarks: Landmarks, rules: Rules) -> None:
        (self._operands, self._pinned), self._rules = landmarks, rules
        self._known: dict[object, str] = {}  # values share their parts

    def call(self, call: Call) -> str:
        context = call.context
        return _digest(
            self._words(call),
            self._condition(call.guard),
            sorted((name, self._export(one)) for name, one in call.environment.items()),
            self._value(call.folder),
            sorted((name, truth.value) for name, truth in call.options.items()),
            (context.background, context.piped, context.tested, context.captured, context.subshell),
            [
                (one.node.descriptor, one.node.operator.rstrip("-"), self._value(one.target))
                for one in context.redirections
            ],
        )

    def _words(self, call: Call) -> list[str]:
        words: list[ir.Field] = []
        for word in call.words:
            if call.name in ("echo", "eval") and _has_options(word.value):
                words += [
                    one.with_value(one.value, ir.all_of((one.when, word.when)))
                    for one in _split(word.value)
                ]
            elif words and words[-1].text in ("-c", "-lc"):
                words.append(word.with_value((ir.Text(self._text(word.value)),)))
            else:
                words.append(word)
        return self._in_any_order(words)

    def _export(self, export: Export) -> str:
        if export not in self._known:
            self._known[export] = _digest(self._text(export.value), self._condition(export.when))
        return self._known[export]

    def _text(self, value: ir.Value) -> str:
        """In a command's text, the runs of blanks may differ."""
        return (
            _digest(*map(self._word, _split(value))) if _has_options(value) else self._value(value)
        )

    def _word(self, word: ir.Field) -> str:
        splits = [
            piece.split for piece in word.value if isinstance(piece, ir.Symbol | ir.Operation)
        ]
        return _digest(self._value(word.value), splits, self._condition(word.when), word.many)

    def _in_any_order(self, words: Sequence[ir.Field]) -> list[str]:
        """With the options between two fixed words sorted. Those of one name keep their order."""
        found: list[str] = []
        options: list[tuple[str, list[str]]] = []
        holders: set[str] = set()  # the operands that the last option came from
        takes_value = False
        for word in words:
            digest = self._word(word)
            start = word.known_start
            operands = self._operands.keys() & {read.name for read in word.via}
            is_option = _OPTION.match(start) or _OVERRIDE.match(start) and not takes_value
            ends = self._ends_options(word)
            if is_option and not ends and option_identity(start) not in self._pinned:
                options.append((option_identity(start), [digest]))
                holders = operands
            elif not is_option and (
                loose := [one for one in operands - holders if self._operands[one]]
            ):
                options.append((f"${min(loose)}", [digest]))
                holders = operands
            elif options and not (ends or is_option) and operands == holders:
                options[-1][1].append(digest)
            else:
                found += [*_sorted(options), digest]
                options = []
            takes_value = start.startswith("-") and "=" not in start
        return found + _sorted(options)

    def _ends_options(self, word: ir.Field) -> bool:
        is_command = bool(self._rules.commands_named(base_name(word) or ""))
        return is_command or bool(_ENDS_OPTIONS.fullmatch(word.text or known_end(word)))

    def _value(self, value: ir.Value) -> str:
        texts = (one.text if isinstance(one, ir.Text) else f"\0{self._piece(one)}" for one in value)
        return "".join(texts)

    def _piece(self, piece: ir.Symbol | ir.Operation | ir.Choice) -> str:
        if piece not in self._known:
            parts: tuple[object, ...]
            if isinstance(piece, ir.Operation):
                parts = (piece.operator, *map(self._value, piece.operands))
            elif isinstance(piece, ir.Choice):
                arms = map(self._value, (piece.then, piece.otherwise))
                parts = (self._condition(piece.condition), *arms)
            elif piece.key.startswith("#"):  # a serial number, and a name that is source text
                parts = (piece.origin, *self._in_any_order(piece.command))
            else:
                parts = (piece.key,)
            self._known[piece] = _digest(*parts)
        return self._known[piece]

    def _condition(self, condition: ir.Condition) -> str:
        if condition not in self._known:
            parts: tuple[object, ...]
            if isinstance(condition, ir.Test):
                parts = (condition.operator, *map(self._value, condition.operands))
            elif isinstance(condition, ir.Not):
                parts = ("not", self._condition(condition.operand))
            else:
                parts = (type(condition), *map(self._condition, condition.operands))
            self._known[condition] = _digest(*parts)
        return self._known[condition]


def _sorted(options: Sequence[tuple[str, list[str]]]) -> list[str]:
    """An override such as `model.size=` keeps its order with `model=`, which would replace it."""
    names = {name for name, _ in options}

    def outermost(name: str) -> str:
        parts = name.split(".")
        outer = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
        return next(one for one in outer if one in names)

    return [
        word for _, words in sorted(options, key=lambda one: outermost(one[0])) for word in words
    ]


def _has_options(value: ir.Value) -> bool:
    texts = (piece.text for piece in ir.outer_leaves(value) if isinstance(piece, ir.Text))
    return any(re.search(r"(^|\s)(--?[A-Za-z]|[\w+]+\.[\w.]+=)", text) for text in texts)


def _split(value: ir.Value) -> list[ir.Field]:
    return splitting.cut_up(splitting.split(value), None)
