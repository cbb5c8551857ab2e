"""Which of the script's arguments a read sees, and a name for it."""

import re

from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.naming import field_name
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import lone_param, split_tokens, written_text
from transpile.syntax import nodes as n

_MOST_NAMED_ARGUMENTS = 40


def original_argument(t: Translator, node: n.Node, position: int) -> int | None:
    """Which of the script's arguments a read is sure to see."""
    moved = t.variables.has_sources or t.index.shifts_arguments
    found = t.facts.read(node).argument if moved else position
    if not found or found > _MOST_NAMED_ARGUMENTS:
        return None
    if moved and any(_may_shift_nothing(t, one, node) for one in t.index.long_shifts):
        return None
    return found


def _may_shift_nothing(t: Translator, shift: n.Simple, read: n.Node) -> bool:
    """Given too few arguments, `shift 2` leaves them all for a later read."""
    if shift.span.end > t.span_of(read).start or t.index.enclosing(shift, n.Function):
        return False
    return (
        t.facts.before(shift).errexit is not Truth.YES or t.index.top_statement(shift) is not shift
    )


def argument_name(t: Translator, node: n.Node, position: int) -> str:
    assert isinstance(node, n.Param)
    uses = [one.node for one in t.index.of(node.name) if not one.function]
    uses = [one for one in uses if original_argument(t, one, int(node.name)) == position]
    hints = sorted(filter(None, (_name_hint(t, one) for one in uses)), key=lambda hint: hint[0])
    taken = {one.name for one in t.argument_fields.values()}
    return field_name(hints[0][1] if hints else f"arg{position}", taken)


def _name_hint(t: Translator, node: n.Node) -> tuple[int, str] | None:
    """A name from the variable that takes the argument or the option ahead of it, with a rank."""
    word, _ = t.index.word_of(node)
    holder = t.index.parents.get(word) if word else None
    if word is None:
        return None
    if isinstance(holder, n.Param) and holder.operator == ":-" and lone_param(word):
        return _name_hint(t, holder)  # as in `PORT=${PORT:-$1}`
    if isinstance(holder, n.Assignment) and lone_param(word):
        return 0, holder.name
    signs = [written_text(one) for one in holder.words[1:]] if isinstance(holder, n.Simple) else []
    signs += [holder.operator] if isinstance(holder, n.BinaryTest) else []
    compared = any(sign.startswith("=") for sign in signs)
    if node.span.text.strip("${}") == "1" and (compared or isinstance(holder, n.Case)):
        return 3, "mode"
    words = holder.words if isinstance(holder, n.Simple) else split_tokens(word)
    for before, token in zip([None, *words], words, strict=False):
        if token.span.contains(node.span):
            text = written_text(token)
            option = text.split("=")[0] if "=" in text else written_text(before) if before else ""
            if re.fullmatch(r"--[\w-]+|[a-z][\w.]+(?<!\.py)", option) and option != "echo":
                if "=" in text or option.startswith("--"):
                    return 1, option.split(".")[-1] + ("_host" if "://\0" in text else "")
    return (2, f"{holder.name}_part") if isinstance(holder, n.Assignment) else None
