import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.model.ir.facts import Truth
from transpile.model.job import Call
from transpile.model.launch.options import known_end

_VENDOR_FILE = re.compile(
    r"(?i)(?:\A/opt/|\A/usr/local/|dtk|ascend|cann|rocm|hyhal|oneapi).*/(?:set_?)?env\.(?:ba)?sh\Z"
)


@rule("nounset-vendor-env", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A toolkit's environment file is sourced under `set -u`.

    Such files append to variables like `LD_LIBRARY_PATH` and `PYTHONPATH`. Where one is unset, as
    in a fresh container or batch job, the script stops with "unbound variable". Put `set +u`
    before the line and `set -u` after it, or give those variables defaults first. It is a hint
    where the script starts no job, or is told by its environment where the toolkit is.
    """
    for reference in context.job.references:
        call = reference.call
        if not reference.sourced or call.option("nounset") is not Truth.YES:
            continue
        if reference.script or call.span.source is not context.source:
            continue
        paths_are_set = {"LD_LIBRARY_PATH", "PYTHONPATH"} <= call.exports.keys()
        if paths_are_set or not _is_vendors(context, call):
            continue
        whole_line = context.source.line_text(call.span.line) == call.span.text
        guarded = Edit.before(call.span, "set +u\n"), Edit.after(call.span, "\nset -u")
        alone = whole_line and call.node in context.script.body.commands
        name = known_end(reference.target).rpartition("/")[2] or "this file"
        yield Finding(
            call.span,
            f"`set -u` is on, so the script stops if {name} appends to a path variable "
            "that is unset",
            "put `set +u` before this line, and `set -u` after it",
            repair=Repair(guarded) if alone else None,
            severity=None if context.launches and call.words[1].text else "hint",
        )
        return


def _is_vendors(context: LintContext, call: Call) -> bool:
    toolkits = [pack for pack in context.rules.environments if pack.id == "toolkits"]
    return any(
        any(pack.has_step(variant.argv) for pack in toolkits)
        or any(map(_VENDOR_FILE.search, variant.argv[1:2]))
        for variant in call.variants(4, environment=False)
    )
