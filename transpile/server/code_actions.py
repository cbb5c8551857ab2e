"""Lint's repairs as the protocol's code actions."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix

from lsprotocol import types as lsp

from transpile.lint.engine import check
from transpile.lint.formats.message_text import readable
from transpile.lint.reports import Report
from transpile.lint.selection import Selection
from transpile.rewrite.edits import Fix, apply_fixes
from transpile.server.buffers import Buffer
from transpile.server.checked_script import CheckedScript
from transpile.server.findings import findings_of
from transpile.server.session import EditorSession
from transpile.syntax.source import Source

QUICK_FIX = lsp.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.transpile"


def code_actions(
    session: EditorSession, script: CheckedScript, params: lsp.CodeActionParams
) -> list[lsp.CodeAction]:
    """The repairs of the findings on the chosen lines, the safe ones first."""
    actions: list[lsp.CodeAction] = []
    if _is_wanted(QUICK_FIX, params.context):
        first, last = params.range.start.line, params.range.end.line
        for report, uri, diagnostic in findings_of(session, script):
            is_near = diagnostic.range.start.line <= last and first <= diagnostic.range.end.line
            if report.fix and is_near and uri == script.buffer.uri:
                actions += _quick_fixes(script, report, diagnostic)
        actions.sort(key=lambda action: not action.is_preferred)
    if _is_wanted(FIX_ALL, params.context) and any(one.fix == "safe" for one in script.reports):
        if repaired := script.safely_repaired:
            edit = _edit(script.buffer, repaired.before, repaired.after)
            actions.append(lsp.CodeAction("Make all safe repairs", kind=FIX_ALL, edit=edit))
    return actions


def _is_wanted(kind: str, context: lsp.CodeActionContext) -> bool:
    return not context.only or any(f"{kind}.".startswith(one + ".") for one in context.only)


def _quick_fixes(
    script: CheckedScript, report: Report, diagnostic: lsp.Diagnostic
) -> Iterator[lsp.CodeAction]:
    """Reports hold no edits, so the rule is asked again."""
    if (context := script.context) is None:
        return
    selection = Selection.of([report.rule])
    for found in check(context, selection):
        span, repair = found.finding.span, found.finding.repair
        if repair is None or (span.line, span.column) != (report.place.line, report.place.column):
            continue
        if script.patched and any(e.span.last_line > script.patched.intact for e in repair.edits):
            continue
        done = apply_fixes(context.script, [Fix(report.rule, repair.edits, report.message)])
        if done.applied:
            is_safe = repair.safe and not script.patched  # the broken text was not checked
            warning = "" if is_safe else " (unsafe: may change behaviour)"
            yield lsp.CodeAction(
                readable(f"Fix {report.rule}{warning}: {report.advice or report.message}"),
                kind=QUICK_FIX,
                diagnostics=[diagnostic],
                is_preferred=is_safe,
                edit=_edit(script.buffer, context.source.text, done.script.source.text),
            )
            return


def _edit(buffer: Buffer, before: str, after: str) -> lsp.WorkspaceEdit:
    """Only what differs is replaced, so that the editor keeps its cursor and marks."""
    source = Source("", before)
    line_end = "\r\n" if "\r\n" in buffer.text else "\n"
    edits = []
    for start, old, new in _changed_lines(before, after):
        head = len(commonprefix([old, new]))
        tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
        ends = [buffer.position(*source.position(start + at)) for at in (head, len(old) - tail)]
        text = new[head : len(new) - tail].replace("\n", line_end)
        edits.append(lsp.TextEdit(lsp.Range(*ends), text))
    return lsp.WorkspaceEdit(changes={buffer.uri: edits})


def _changed_lines(before: str, after: str) -> Iterator[tuple[int, str, str]]:
    """Each run of changed lines: its offset, its old text and its new text."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    offset = 0
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        text = "".join(old[old_start:old_end])
        if tag != "equal":
            yield offset, text, "".join(new[new_start:new_end])
        offset += len(text)
