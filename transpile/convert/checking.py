"""Verify the launchers that a conversion made."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

from transpile.batches.pool import map_in_chunks
from transpile.convert.results import Account, Result, Status
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.verify.ports import Listed
from transpile.verify.results import SandboxUnavailable, Verification
from transpile.verify.verification import verify

Outcome = Verification | Diagnostic
# The original, the output, its text if that is not on disk, and what a port may have changed.
_Pair = tuple[Path, Path, str | None, Listed | None]


def pairs_to_verify(results: Sequence[Result]) -> list[_Pair]:
    return [
        (one.script.path, one.output, _text_to_verify(one), _listed(one.account))
        for one in results
        if one.script.path and one.output and one.status is not Status.FAILED
    ]


def _listed(account: Account) -> Listed | None:
    if not account.entries:
        return None
    return Listed(
        "\n".join(entry.text for entry in account.entries),
        any(entry.rule.startswith("launcher/") for entry in account.entries),
        account.renamed_inputs,
        account.new_inputs,
    )


def _text_to_verify(result: Result) -> str | None:
    if result.data is not None:
        return result.code
    # A relinked call differs on purpose, and its target is verified by itself.
    return result.before_relinking or (result.code if result.status is Status.OUTDATED else None)


def verify_all(
    pairs: Sequence[_Pair], packs: Sequence[Path] = ()
) -> Generator[Outcome, None, None]:
    """One outcome for each pair, in order. `packs` are folders of the user's rule packs."""
    return map_in_chunks(partial(_verify_some, packs), pairs, _crashed, largest=1)


def _verify_some(packs: Sequence[Path], pairs: Sequence[_Pair]) -> list[Outcome]:
    return [_verify_one(pair, packs) for pair in pairs]


def _verify_one(pair: _Pair, packs: Sequence[Path]) -> Outcome:
    original, output, text, listed = pair
    try:
        return verify(original, output, converted_text=text, listed=listed, packs=packs)
    except SandboxUnavailable as error:
        return Diagnostic("error", str(error), "--verify")  # the same for all, so shown once
    except ScriptError as error:
        return error.diagnostic
    except Exception as error:
        message = f"not verified: a fault in transpile ({type(error).__name__}: {error})"
        return Diagnostic("error", message, str(original))


def _crashed(pair: _Pair) -> Outcome:
    return Diagnostic("error", "the process that was verifying this script died", str(pair[0]))
