"""What `main` switches on first, for needs that no single line of the script shows."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.model.ir.option_words import written_text
from transpile.secrets import is_secret_name

_LOGIN = re.compile(r"\blogin\s|\bsshpass\s|\s(-u|--user)\s+\S+:")


def preparation(t: Translator) -> py.Suite:
    """Call it after lowering, which finds some of the needs."""
    with t.collecting() as suite:
        if _passes_secrets(t):
            t.set_option("hide_secrets", py.TRUE)
            suite[-1].comment = "# in what a dry run prints"
        if t.index.of("PIPESTATUS"):
            t.set_option("pipe_status", py.listing([py.number(0)]))
        if t.sourced.changes_globbing:
            t.emit(py.call("set_globbing", py.Keyword("enabled", py.TRUE)))
        has_both = t.index.named("trap") and "run_step" in t.features
        if has_both or t.sourced.sets_traps or "follow_traps" in t.features:
            t.emit(py.call("follow_traps"))
        if t.shared_with_bash:
            names = map(py.string, sorted(one.name for one in t.shared_with_bash))
            t.emit(py.call("share_with_traps", py.call("globals"), *names))
    return suite


def _passes_secrets(t: Translator) -> bool:
    """Can a secret reach a command where no option's name gives it away?"""
    mentions = (one for found in t.index.mentions.values() for one in found)
    commands = (one for group in t.index.commands.values() for one in group)
    lines = (" ".join(map(written_text, one.words)) for one in commands)
    reads_one = any(is_secret_name(one.name) for one in mentions if not one.writes)
    return reads_one or any(map(_LOGIN.search, lines))
