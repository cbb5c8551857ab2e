from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.values import Field, Text
from transpile.model.job import Call
from transpile.model.launch.options import base_name


@rule("argument-after-shell-text", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A word follows the text of `bash -c`, and the text does not ask for it.

    Only the first word after `-c` is run. Those behind it become `$0`, `$1` and so on, so in
    `bash -c "python fit.py" --lr 1` the program gets no option. Move them inside the quotes.
    """
    for call in {one.node: one for one in context.job.calls if not one.builtin}.values():
        text, *rest = _words_after_dash_c(call) or (None,)
        if text is None or not rest or rest[0].many or _may_use_arguments(text):
            continue
        if rest[0].word and (span := context.own_span(rest[0].word.span)):
            yield Finding(
                span,
                "`-c` runs only one word, so this becomes `$0` and never reaches the command",
                "put the whole command in one pair of quotes",
            )


def _words_after_dash_c(call: Call) -> tuple[Field, ...]:
    for at, (shell, flag) in enumerate(pairwise(call.words)):
        if flag.text in ("-c", "-lc", "-ec", "-xc") and base_name(shell) in ("bash", "sh"):
            return call.words[at + 2 :]
    return ()


def _may_use_arguments(text: Field) -> bool:
    known = "".join(piece.text for piece in text.value if isinstance(piece, Text))
    if not text.known_start or known.startswith("-") or "getopts" in known:
        return True
    return any(f"${brace}{name}" in known for brace in ("", "{") for name in "0123456789@*")
