"""Plans the port of one script to torchrun, mpirun or srun."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.job import Job
from transpile.packs import Rules
from transpile.rewrite.edits import Edit, Fix, apply_fixes
from transpile.rewrite.ports.launchers import (
    checks,
    from_fan_out,
    from_torchrun,
    off_cluster,
    rank_variables,
    shared_values,
)
from transpile.rewrite.ports.launchers.catalog import TARGETS
from transpile.rewrite.ports.launchers.draft import Draft, Editor
from transpile.rewrite.ports.launchers.sites import Site, find_sites, serves
from transpile.rewrite.ports.launchers.written import refusal
from transpile.rewrite.ports.port import Port, needs_a_person, remark
from transpile.syntax.source import Span

_CONTAINERS = ("docker", "podman", "singularity", "apptainer")


def plan_launcher_port(job: Job, target: str, given: tuple[Path, ...], rules: Rules) -> Port:
    """`given` are the scripts that are ported together. Raises ScriptError to refuse."""
    name = job.script.source.name
    if target not in TARGETS:
        message = f"unknown launcher {target}: choose {', '.join(TARGETS)}"
        raise ScriptError(Diagnostic("error", message, name))
    draft = _draft(job, target, given, rules)
    changes = _changes(draft)
    inputs_made = _inputs(draft)
    passes = [apply_fixes(job.script, fixes) for fixes in (inputs_made, changes)]
    for fix, cause in (one for done in passes for one in done.refused):
        raise refusal(fix.span, cause)
    notes = [Diagnostic.at("note", span, text) for span, text in draft.notes]
    notes += _missing_scripts(draft)
    if not changes and not inputs_made:
        message = f"nothing to port: it needs no change for {target}"
        return Port(notes=(*dict.fromkeys(notes), Diagnostic("note", message, name)))
    rule = partial(_fixes, target=target, given=given, rules=rules)
    inputs = "".join(f"{name}={value} " for name, value in draft.start_inputs.items())
    start = draft.start and inputs + draft.start
    return Port((rule,), tuple(dict.fromkeys(notes)), start, draft.renamed_inputs)


def _fixes(job: Job, target: str, given: tuple[Path, ...], rules: Rules) -> list[Fix]:
    """The command changes last, since it shows what the inputs and the comments are for."""
    draft = _draft(job, target, given, rules)
    changes = _changes(draft)
    return _inputs(draft) or (changes and (list(_comments(draft)) or changes))


def _inputs(draft: Draft) -> list[Fix]:
    return _merged([("launcher/shared-value", *one) for one in draft.inputs])


def _draft(job: Job, target: str, given: tuple[Path, ...], rules: Rules) -> Draft:
    sites = find_sites(job, rules)
    draft = Draft(job, target, frozenset(given), rules, sites)
    own = [site for site in sites if draft.is_own(site.call.span)]
    outermost = [site for site in own if not any(other.holds(site) for other in sites)]
    fans_out = any(site.family in ("mpirun", "srun") for site in sites)
    starter = None if fans_out else rank_variables.starter_of(draft)
    if foreign := [site for site in outermost if site.family is None]:
        reason = f"{foreign[0].layer.spec.id} is not one of {', '.join(TARGETS)}"
        if len(foreign) == len(outermost):
            raise refusal(foreign[0].call.span, reason)
        for site in foreign:
            draft.mark(site.call.span, "not-ported", f"{site.layer.spec.id} is left as it is.")
    if starter and not serves(starter, target):
        if (starter, target) == ("srun", "torchrun"):
            shared_values.replace_scheduler_answers(draft)
        rank_variables.port_started_script(draft, starter)
    elif not sites and not starter and target != "torchrun":
        rank_variables.port_torchrun_rank_script(draft)
    if not starter:
        _port_commands(draft, [site for site in outermost if site.family])
    for site in sites:
        if site not in own and not any(other.holds(site) for other in sites):
            off_cluster.follow_started_script(draft, site)
    if target == "torchrun":
        for site in own:
            if site.layer.spec.id == "torch.distributed.launch":
                from_torchrun.modernise(Editor(draft, site))
    return draft


def _port_commands(draft: Draft, sites: list[Site]) -> None:
    sites = [site for site in sites if not serves(site.layer.spec.id, draft.target)]
    # A question such as `$(srun -N1 hostname -i)` may give way to an input.
    questions = [site for site in sites if site.call.context.captured and site.family == "srun"]
    ported = [_port_command(draft, site) for site in sites if site not in questions]
    if departures := [one for one in ported if one]:
        off_cluster.leave(draft, departures)
    for site in questions:
        if not draft.is_replaced(site.call.span):
            raise refusal(site.call.span, "srun asks the nodes a question here")


def _port_command(draft: Draft, site: Site) -> off_cluster.Departure | None:
    span, name = site.call.span, site.layer.spec.id
    if not site.started or site.program is None:
        raise refusal(span, f"{name} is given no program that can be seen")
    if unknown := [one for one in site.layer.options if one.kind == "unknown"]:
        raise refusal(span, f"{unknown[0]} may hold options of {name} that cannot be seen")
    around = [layer.spec.id for layer in site.before if layer.spec.id in _CONTAINERS]
    around += [c.name for c in site.call.ancestors() if c.name in ("ssh", "pdsh", *_CONTAINERS)]
    if around:
        raise refusal(span, f"{name} runs inside {around[0]}")
    inner = [other for other in draft.sites if site.holds(other)]
    if others := [one for one in inner if one.family != "torchrun"]:
        raise refusal(span, f"{name} starts {others[0].layer.spec.id}, which has its own ranks")
    editor, departure = Editor(draft, site), None
    if site.family == "torchrun":
        from_torchrun.port(editor)
    else:
        departure = from_fan_out.port(editor)
    checks.check_further_options(editor)
    for option in editor.options:
        for read in option.words[0].via:
            for write in draft.job.writes_of(read.name):
                if write.dead and draft.is_own(write.span):
                    text = f"This branch is switched off, so it still has options of {name}."
                    draft.mark(write.span, "not-ported", text)
    return departure


def _changes(draft: Draft) -> list[Fix]:
    entries = [("launcher/command", *one) for one in draft.commands]
    entries += [("launcher/rank-variable", *one) for one in draft.renames]
    if not entries:
        return []
    _check_agreement(draft)
    entries[0] = (*entries[0][:3], [*_shim_definitions(draft), *entries[0][3]])
    return _merged(entries)


def _merged(entries: Iterable[tuple[str, Span, str, list[Edit]]]) -> list[Fix]:
    """Edits that touch form one fix, so that no pass leaves a command half ported."""
    fixes: list[Fix] = []
    for rule, span, reason, edits in entries:
        touching = [fix for fix in fixes if _touch(fix.edits, edits)]
        fixes = [fix for fix in fixes if fix not in touching]
        merged = tuple(dict.fromkeys([*(e for fix in touching for e in fix.edits), *edits]))
        if touching:
            rule, span, reason = touching[0].rule, touching[0].span, touching[0].reason
        fixes.append(Fix(rule, merged, reason, safe=False, at=span))
    return fixes


def _touch(some: Iterable[Edit], others: list[Edit]) -> bool:
    return any(
        one.span.start <= other.span.end and other.span.start <= one.span.end
        for one in some
        for other in others
    )


def _check_agreement(draft: Draft) -> None:
    """Text that several paths or commands share must suit them all."""
    edits = {edit for _, _, own in draft.commands for edit in own}
    ordered = sorted(edits, key=lambda edit: (edit.span.start, edit.span.end, edit.text))
    for one, other in pairwise(ordered):
        if one.span == other.span or other.span.start < one.span.end:
            raise refusal(other.span, "this text would have to differ from one branch to another")
    launchers = {call.span for site in draft.sites for call in (site.call, *site.call.ancestors())}
    replaced = [edit.span for edit in edits if edit.span.text.strip("\\ \t\n\"'").startswith("-")]
    for call in draft.job.calls:
        if call.builtin or call.span in launchers:
            continue
        for word in call.words:
            span = word.span if (word.text or "").startswith("-") else None
            if span and draft.is_own(span) and any(one.contains(span) for one in replaced):
                raise refusal(call.span, "this command shares its options with the launcher")


def _shim_definitions(draft: Draft) -> Iterator[Edit]:
    for text, (name, use) in draft.shims.items():
        statement = next(one for one in draft.script.body.commands if one.span.contains(use))
        comment = "# Runs in each rank, ahead of the program."
        export = "export " if text.startswith("eval") else ""
        definition = f"{comment}\n{export}{name}='{text}'\n\n"
        yield Edit.before(_above_comments(draft, statement.span), definition)


def _above_comments(draft: Draft, span: Span) -> Span:
    """The start of a statement's line, or of the comments that belong to it."""
    start = span.start - span.column + 1
    if span.source.text[start : span.start].strip():
        return span
    for comment in reversed(draft.script.comments):
        header = comment.text.startswith(("#!", "#SBATCH", "#PBS", "#BSUB"))
        if comment.span.end + 1 == start and comment.span.column == 1 and not header:
            start = comment.span.start
    return span._replace(start=start)


def _comments(draft: Draft) -> Iterator[Fix]:
    for mark in dict.fromkeys(draft.marks):
        if mark.for_a_person:
            yield from needs_a_person(draft.script, mark.span, mark.rule, mark.text)
        elif edit := remark(draft.script, mark.span, mark.text):
            yield Fix(mark.rule, (edit,), mark.text, safe=False, at=mark.span, effect="dropped")


def _missing_scripts(draft: Draft) -> Iterator[Diagnostic]:
    references = [one for one in draft.job.references if draft.is_own(one.call.span)]
    missing = [
        (one.call, f"{one.target} is {'sourced' if one.sourced else 'started'}")
        for one in references
        if not checks.is_given(draft, one)
    ]
    named = {one.call for one in references}
    others = [call for call in draft.job.calls if draft.is_own(call.span) and call not in named]
    missing += [(call, f"{name} is started") for call, name in checks.unread_scripts(draft, others)]
    for call, text in missing:
        yield Diagnostic.at("note", call.span, f"{text} here, but was not given and is not ported")
