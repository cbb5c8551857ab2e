"""`--report`: put the results in the report's terms, and write its page."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Result, Status
from transpile.driver.files.atomic_writes import FileWrite, content_of, write_file
from transpile.verify.result_text import describe
from transpile.verify.results import Verdict, Verification
from transpile.views.report.page_data import Relation, Remark, ScriptDetails, ScriptPage
from transpile.views.report.page_masking import shown

_SIGNATURE = b'<meta name="generator" content="transpile'
_SEARCHED_BYTES = 512
_URGENCY = ("error", "needs a person", "warning", "dropped", "changed", "note")
_STATES = {Status.FAILED: "refused", Status.KEPT: "left as shell"}
_OUTPUT_STATES = {
    Status.WRITTEN: "written",
    Status.UNCHANGED: "up to date",
    Status.OUTDATED: "not written",
    Status.RETURNED: "not written",
}


def why_not_writable(path: Path, force: bool, scripts: Iterable[Path] = ()) -> str | None:
    # The suffix keeps `--report a.sh b.sh --force` from replacing a script.
    if path.suffix.lower() not in (".html", ".htm"):
        return f"{path} does not end in .html"
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        return f"{path} is not a plain file"
    if os.path.realpath(path) in map(os.path.realpath, scripts):
        return f"{path} is one of the scripts"
    with suppress(OSError), path.open("rb") as file:
        if _SIGNATURE in file.read(_SEARCHED_BYTES):
            return None
    return None if force else f"{path} exists and is not a report; --force replaces it"


def write_report(
    path: Path,
    results: Sequence[Result],
    outcomes: Mapping[Path, Verification | Diagnostic],
    not_found: Sequence[Diagnostic],
    options: Options,
) -> None:
    """`outcomes` come from --verify; `not_found` paths gave no script. Raises ScriptError."""
    pages = pages_of(results, outcomes)
    write_pages(path, "Conversion", pages, not_found, options, verified=bool(outcomes))


def write_pages(
    path: Path,
    work: str,
    pages: list[ScriptPage],
    not_found: Sequence[Diagnostic],
    options: Options,
    *,
    verified: bool,
) -> None:
    """`work` is "Conversion" or "Fold". Raises ScriptError."""
    from transpile.views.report.html_page import render_page  # loads jinja2

    pages = pages + [
        ScriptPage(shown(one.path), "refused", [Remark(one.level, 0, shown(one.message))])
        for one in not_found
    ]
    title = f"{work} to {options.target.title}"
    if ports := " and ".join(filter(None, [options.accelerator, options.launcher])):
        form = "folded as" if work == "Fold" else "as"
        title = f"Port to {ports}, {form} {options.target.title}"
    html = render_page(title, pages, verified)
    if reason := why_not_writable(path, options.force):
        raise ScriptError(Diagnostic("error", reason, "--report"))
    try:
        real = Path(os.path.realpath(path))  # a link stays a link: the file behind it changes
        write_file(FileWrite(real, html.encode(), content_of(real)))
    except OSError as error:
        message = f"cannot write the report: {error.strerror}"
        raise ScriptError(Diagnostic("error", message, str(path))) from None


def pages_of(
    results: Sequence[Result], outcomes: Mapping[Path, Verification | Diagnostic]
) -> list[ScriptPage]:
    """In order of name, each linked to the scripts that it uses and that use it."""
    results = sorted(results, key=lambda one: one.script.name)
    pages = [_page(one, outcomes.get(Path(one.script.name))) for one in results]
    numbers = {
        Path(os.path.realpath(one.script.path)): number
        for number, one in enumerate(results)
        if one.script.path
    }
    for number, (result, page) in enumerate(zip(results, pages, strict=True)):
        for used in result.details.used_scripts if result.details else ():
            other = numbers.get(used.path) if used.path else None
            if other is None:
                note = used.absence or "not given"
                page.uses.append(Relation(used.verb, f"{used.name} ({note})", None))
            else:
                page.uses.append(Relation(used.verb, pages[other].name, other))
                verb = "is sourced by" if used.verb == "sources" else "is started by"
                pages[other].used_by.append(Relation(verb, page.name, number))
    return pages


def _page(result: Result, outcome: Verification | Diagnostic | None) -> ScriptPage:
    details = result.details or ScriptDetails()
    converted = "needs a person" if result.account.needs_a_person else "converted"
    page = ScriptPage(
        shown(result.script.name),
        _STATES.get(result.status, converted),
        _in_order(_remarks(result, details)),
        accelerator=details.accelerator,
        launchers=details.launchers,
        lines=details.lines,
        pictures=details.pictures,
    )
    if result.status in _OUTPUT_STATES:
        page.output = details.generated if result.data is None else details.edited
        page.output_name = shown(str(result.output or "standard output"))
        page.delivery = _OUTPUT_STATES[result.status]
        page.ported_pictures = details.ported_pictures
        page.start = shown(result.start, details.secrets)
    if isinstance(outcome, Verification):
        page.verdict = outcome.verdict.value
        head, *rest = describe(outcome)
        head = head.replace(f": {outcome.original}", "", 1)
        if result.account.entries and outcome.verdict is Verdict.SAME:
            head += ", apart from the changes listed here"
        page.verification = [shown(line, details.secrets) for line in (head, *rest)]
    elif outcome:
        page.verdict = Verdict.NOT_VERIFIED.value
        page.verification = [shown(outcome.message, details.secrets)]
    return page


def _in_order(remarks: Iterable[Remark]) -> list[Remark]:
    """The most urgent first, and clean-ups last of the changes. One that warns is listed once."""

    def urgency(one: Remark) -> tuple[int, bool, int]:
        return _URGENCY.index(one.kind), one.rule.startswith("clean/"), one.line

    distinct: dict[tuple[int, str], Remark] = {}
    for one in sorted(remarks, key=urgency):
        distinct.setdefault((one.line, one.text), one)
    return list(distinct.values())


def _remarks(result: Result, details: ScriptDetails) -> Iterator[Remark]:
    for one in result.diagnostics:
        if one.path == result.script.name:
            yield Remark(one.level, one.line, shown(one.message, details.secrets))
        else:
            place = f"{one.path}:{one.line}" if one.line else one.path
            yield Remark(one.level, 0, shown(f"{place}: {one.message}", details.secrets))
    if result.status is not Status.FAILED:
        for entry in (*result.account.entries, *result.cleanups):
            yield Remark(entry.effect, entry.line, shown(entry.reason, details.secrets), entry.rule)
        for offer in result.account.offers:
            yield Remark("note", offer.line, shown(offer.reason, details.secrets), offer.rule)
    if details.fault:
        yield Remark("warning", 0, details.fault)
