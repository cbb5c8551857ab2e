"""What `main` switches on first, for needs that no single line of the script shows."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.secret_names import launcher_secrets, plain_names
from transpile.model.job import Job
from transpile.rewrite.fold.recipes import FIELD_PREFIX


def preparation(t: Translator, job: Job) -> py.Suite:
    """Call it after lowering, which finds some of the needs."""
    with t.collecting() as suite:
        if names := _secret_names(t, job):
            t.set_option("secret_names", py.string("|".join(names)))
            suite[-1].comment = "# masked in a dry run"
        if t.index.of("PIPESTATUS"):
            t.set_option("pipe_status", py.listing([py.number(0)]))
        if t.sourced.changes_globbing:
            t.emit(py.call("set_globbing", py.Keyword("enabled", py.TRUE)))
        has_both = t.index.named("trap") and "run_step" in t.features
        if has_both or t.sourced.sets_traps or "follow_traps" in t.features:
            t.emit(py.call("follow_traps"))
        if t.shared_with_bash:
            shared = map(py.string, sorted(one.name for one in t.shared_with_bash))
            t.emit(py.call("share_with_traps", py.call("globals"), *shared))
    return suite


def _secret_names(t: Translator, job: Job) -> list[str]:
    """Empty, unless a secret may reach a command where no well-known name gives it away."""
    secrets = launcher_secrets(job, t.variables.fold.fold if t.variables.fold else None)
    is_read = any(not one.writes for name in secrets.names for one in t.index.of(name))
    if not (is_read or secrets.ranges or secrets.values):
        return []
    names = {name.removeprefix(FIELD_PREFIX) for name in plain_names(secrets)}
    return sorted(names) or ["password"]  # a login needs no name
