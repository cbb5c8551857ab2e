from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.launch.options import Option
from transpile.model.launch.rank_placement import count
from transpile.project.files import shown_path


@launcher_rule("too-few-hosts", "warning", ("deepspeed",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """deepspeed asks for hosts or slots that its host file lacks.

    It stops if `--include` or `--exclude` names a host or slot that is not listed. With
    `--num_nodes` above the number of hosts, it silently starts a smaller job.
    """
    named = run.context.settings_of(run.launch).of(run.layer, "hosts")
    if named is None or not named.document.complete or not named.document.entries:
        return
    slots = {
        host: count(str(entry.value)) or 0 for (host,), entry in named.document.entries.items()
    }
    name = str(shown_path(named.file)) if named.file else "the host file"
    for option in run.layer.options:
        if option.text and (lack := _lack(option, option.text, slots)):
            message = f"{option.spelling} {option.text} asks for more than {name} has: {lack}"
            yield Finding(run.own_span(option.span), message, "make the two agree")


def _lack(option: Option, text: str, slots: dict[str, int]) -> str | None:
    if option.name == "--num_nodes" and (count(text) or 0) > len(slots):
        return f"it lists {len(slots)}"
    for entry in text.split("@") if option.name in ("--include", "--exclude") else ():
        host, _, devices = entry.partition(":")
        if host not in slots:
            return f"{host} is not in it"
        if any((count(one) or 0) >= slots[host] for one in devices.split(",")):
            return f"{host} has slots={slots[host]}"
    return None
