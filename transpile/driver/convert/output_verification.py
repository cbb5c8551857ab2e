"""`--verify`: compare each script with the output that the conversion has just made."""

import os
import re
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.results import ListedChange, PortRecord, Result, Status
from transpile.driver.workers import map_each
from transpile.verify.port_comparison import ListedChanges
from transpile.verify.ranks.compared_scripts import PortDetails
from transpile.verify.results import SandboxUnavailable, Verdict, Verification
from transpile.verify.verification import verify

# The variables that a port's start command sets to a placeholder, for the user to fill in.
_PLACEHOLDERS = re.compile(r"\b(?!SLURM)(\w+)=(?:VALUE|HOST_OF_NODE_0|PORT) ")


class OutputPair(NamedTuple):
    original: Path
    output: Path
    text: str | None  # to run in place of what the output's file holds
    listed: ListedChanges | None  # what a port may have changed
    ported: PortDetails | None  # for a launcher port
    code: str  # the output with its calls relinked


def pairs_to_verify(results: Sequence[Result]) -> list[OutputPair]:
    done = {
        one.script.path.resolve(): one
        for one in results
        if one.script.path and one.output and one.status is not Status.FAILED
    }
    # The ranks of a sourced or started script are compared as part of the job that uses it.
    parts = {path for one in done.values() for path in one.dependencies.sourced}
    for own, one in done.items():
        if any(map(_ports_launcher, one.account.entries)):
            parts |= one.dependencies.started - {own}
    return [
        OutputPair(
            one.script.path,
            one.output,
            _text_to_verify(one),
            _listed(one.account),
            None if path in parts else _ported(one, done),
            one.code,
        )
        for path, one in done.items()
        if one.script.path and one.output
    ]


def _listed(record: PortRecord) -> ListedChanges | None:
    if not record.entries:
        return None
    return ListedChanges(
        "\n".join(entry.text for entry in record.entries),
        any(map(_ports_launcher, record.entries)),
        record.renamed_inputs,
        record.new_inputs,
        record.new_inputs.intersection(_PLACEHOLDERS.findall(record.start)),
        _settings(record.entries),
        framework_flags=frozenset(
            flag
            for entry in record.entries
            if entry.rule in ("accelerator/framework", "accelerator/tuning")
            and entry.effect != "needs a person"
            for flag in re.findall(r"--[\w-]+", entry.reason)
        ),
    )


def _settings(entries: Sequence[ListedChange]) -> frozenset[str]:
    """The entry for a program's switch begins with `NAME=value: `."""
    made = (one for one in entries if (one.rule, one.effect) == ("launcher/program", "changed"))
    return frozenset(found[1] for one in made if (found := re.match(r"(\S+=\S+): ", one.reason)))


def _ports_launcher(entry: ListedChange) -> bool:
    return entry.rule.startswith("launcher/")


def _ported(result: Result, done: Mapping[Path, Result]) -> PortDetails | None:
    """None unless the launcher was ported, in this script or in another of its job."""
    used = result.dependencies.sourced | result.dependencies.started
    others = {
        path: one
        for path, one in done.items()
        if path in used
        or any(fnmatchcase(path.name, name) for name in result.dependencies.name_patterns)
        if one is not result
    }
    entries = [entry for one in (result, *others.values()) for entry in one.account.entries]
    if not any(map(_ports_launcher, entries)):
        return None
    outputs = {
        path.with_name(one.output.name): os.fsencode(one.code)
        for path, one in others.items()
        if one.output
    }
    for path, one in others.items():
        if one.shell_copy and one.shell_copy.is_file():
            outputs[path] = one.shell_copy.read_bytes()
    rest = tuple(entry for entry in entries if not _ports_launcher(entry))
    marks = " ".join(entry.reason for entry in entries if entry.effect == "needs a person")
    marked = frozenset(re.findall(r"\w+", marks))
    switched = any(entry.rule == "launcher/switch" for entry in entries)
    listed = _listed(PortRecord(rest))
    return PortDetails(result.account.start, outputs, listed, marked, switched, _settings(entries))


def _text_to_verify(result: Result) -> str | None:
    if result.data is not None:
        return result.code
    # A relinked call differs on purpose, and its target is verified by itself.
    return result.before_relinking or (result.code if result.status is Status.OUTDATED else None)


def verify_all(
    pairs: Sequence[OutputPair], packs: Sequence[Path] = ()
) -> Generator[Verification | Diagnostic, None, None]:
    """One outcome for each pair, in order. `packs` are folders of the user's rule packs."""
    return map_each(partial(verify_pair, packs), pairs, _crashed, largest=1)


def verify_pair(packs: Sequence[Path], pair: OutputPair) -> Verification | Diagnostic:
    original = pair.original
    check = partial(verify, original, pair.output, packs=packs)
    try:
        if pair.ported and pair.ported.switched:  # the other branch starts other commands
            return check(converted_text=pair.code, by_rank=pair.ported)
        whole = check(converted_text=pair.text, listed=pair.listed)
        if pair.ported is None:
            return whole
        return _joined(check(converted_text=pair.code, by_rank=pair.ported), whole)
    except SandboxUnavailable as error:
        return Diagnostic("error", str(error), "--verify")  # the same for all, so shown once
    except ScriptError as error:
        return error.diagnostic
    except Exception as error:
        message = f"not verified: a fault in transpile ({type(error).__name__}: {error})"
        return Diagnostic("error", message, str(original))


def _joined(ranks: Verification, whole: Verification) -> Verification:
    """A launcher port has to keep its ranks, and all else that it does not list as changed."""
    if not whole.differences:
        return ranks
    if ranks.verdict is Verdict.NOT_VERIFIED:
        return replace(whole, notes=(f"the ranks were not compared: {ranks.reason}",))
    differences = ranks.differences + whole.differences
    return replace(ranks, verdict=Verdict.DIFFERS, differences=differences)


def _crashed(pair: OutputPair) -> Verification | Diagnostic:
    return Diagnostic("error", "the process that was verifying this script died", str(pair[0]))
