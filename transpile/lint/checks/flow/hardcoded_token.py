import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._credentials import is_credential, names_credential
from transpile.model.ir.values import Text, outer_leaves
from transpile.secrets import secrets_in
from transpile.syntax.source import Span

_PLACEHOLDER = re.compile(r"(?i:your|xxx|here|change.?me|replace|placeholder|todo)|\A[A-Z_]+\Z")
_OPAQUE = re.compile(r"[\w+=!@#%^][\w+=!@#%^/.:-]{7,}")
# Prose, the name of a header or of another variable, or an example such as "token-123".
_WORDS = re.compile(r"[A-Z][a-z]+|(?:[A-Za-z]{1,12}\d?[-_=])+(?:[A-Za-z]{1,12}|\d{1,3})")
_FILLER = re.compile(r"(.)\1{7}")
_FILE = re.compile(r"\.[a-z]{2,5}\Z")


@rule("hardcoded-token", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A key, token or password is written into the script.

    Anyone who can read the script or its history can use it. Revoke it, and take the new one from
    the environment: `export HF_TOKEN="${HF_TOKEN:?}"`.
    """
    found: dict[int, tuple[Span, str]] = {}
    for span, what in (*_assigned(context), *_written(context)):
        found.setdefault(span.line, (span, what))
    for span, what in found.values():
        yield Finding(
            span,
            f"{what} is written into the script, where every reader can use it",
            "revoke it, and take the new one from the environment",
        )


def _looks_real(text: str, *, named: bool) -> bool:
    """`named` says that the variable's name leaves no doubt about what it holds."""
    if not _OPAQUE.fullmatch(text) or _FILE.search(text):
        return False
    if _WORDS.fullmatch(text) or _FILLER.search(text):
        return False
    if _PLACEHOLDER.search(text) and sum(map(str.isdigit, text)) < 4:
        return False
    mixed = any(map(str.isdigit, text)) or text != text.lower()
    return (mixed or len(text) >= 12) if named else (mixed and _is_random(text))


def _is_random(text: str) -> bool:
    """As opposed to a path, or an id made of short fields."""
    return len(text) >= 16 and "/" not in text and re.search(r"[^-_.]{10}", text) is not None


def _assigned(context: LintContext) -> Iterator[tuple[Span, str]]:
    """Text that reaches a credential's variable, perhaps through others or as a default."""
    for write in context.job.writes:
        if not is_credential(write.name):
            continue
        for leaf in outer_leaves(write.value):
            if isinstance(leaf, Text) and _looks_real(leaf.text, named=True):
                span = leaf.span or write.span
                if span.source is context.source:
                    yield span, f"the value of {write.name}"


def _written(context: LintContext) -> Iterator[tuple[Span, str]]:
    """What masking hides: in options, logins, URLs and comments, and the known shapes of tokens."""
    source = context.source
    for start, end in secrets_in(source.text).ranges.get(source.text, ()):
        name = re.search(r"([\w.-]*)\W*\Z", source.text[max(start - 80, 0) : start])
        if _looks_real(source.text[start:end], named=bool(name and names_credential(name[1]))):
            yield Span(source, start, end), "a credential"
