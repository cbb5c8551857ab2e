import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._credentials import CREDENTIAL_WORD, is_credential, names_credential
from transpile.model.ir.values import Text, outer_leaves
from transpile.secrets import MASK, mask
from transpile.syntax.source import Source, Span

# What shows a credential on a line that names none: a login, a URL, or how a token begins.
_OTHER_SIGN = r"login|bearer|sshpass|://\S*@|hf_|sk-|gh[pousr]_|glpat-|akia|xox|nvapi-"
_SIGN = re.compile(f"{CREDENTIAL_WORD.pattern}|{_OTHER_SIGN}")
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
    for span, what in (*_assigned(context), *_written(context.source)):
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


def _written(source: Source) -> Iterator[tuple[Span, str]]:
    """What masking would hide: options, logins, URLs and the known shapes of tokens.

    This reads the text and not the tree, as a credential in a comment leaks just the same.
    """
    # The script's own stars must not pass for what masking hid.
    for number, line in enumerate(source.text.replace(MASK, "???").split("\n"), 1):
        if not _SIGN.search(line.lower()):
            continue
        before, hidden, after = mask(line).partition(MASK)
        if not hidden or not line.startswith(before):
            continue
        rest, following = line[len(before) :], after.partition(MASK)[0]
        text = rest.partition(following)[0] if following else rest
        name = re.search(r"([\w.-]*)\W*\Z", before[-80:])
        if _looks_real(text, named=bool(name and names_credential(name[1]))):
            at = source.line_start(number) + len(before)
            yield Span(source, at, at + len(text)), "a credential"
