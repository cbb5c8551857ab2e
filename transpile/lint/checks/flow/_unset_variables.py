"""Tells the variables that a script means to take from outside from those that it forgot."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from transpile.lint.context import LintContext
from transpile.model.ir.values import NEVER, Origin, Read, Symbol, Value


def outside_symbol(value: Value) -> Symbol | None:
    """The symbol, if the value is just what the caller's environment holds."""
    only = value[0] if len(value) == 1 else None
    return only if isinstance(only, Symbol) and only.origin is Origin.ENVIRONMENT else None


def is_expected_from_outside(context: LintContext, name: str) -> bool:
    """Whether a platform supplies the variable, or the script allows for its absence."""
    if context.rules.is_known_variable(name) or name.startswith(("BASH", "OPT", "REPLY")):
        return True
    if any(read.defaulted for read in context.job.reads_of(name)):
        return True
    return name in _tested_names(context.source.text)


@lru_cache(maxsize=1)
def _tested_names(text: str) -> frozenset[str]:
    """Those that the script tests for being empty."""
    reference = r"""["']?x?\$\{?(\w+)\b\}?x?["']?"""
    tested = rf"""-[zn]\s+{reference}|\[\s+(?:!\s+)?{reference}\s+(?:\]|[!=]?=\s*(?:""|''|"?x\b))"""
    return frozenset(one or other for one, other in re.findall(tested, text))


def unset_reads(context: LintContext) -> Iterator[Read]:
    """The first read of each variable that nothing in sight has set by then."""
    if not context.job.complete:
        return
    seen: set[str] = set()
    for read in context.job.reads:
        if read.assigned is not NEVER or read.dead or read.name in seen:
            continue
        if read.span.source is not context.source or not read.name.isidentifier():
            continue
        seen.add(read.name)
        if _only_caller_can_supply(context, read) and not is_expected_from_outside(
            context, read.name
        ):
            yield read


def _only_caller_can_supply(context: LintContext, read: Read) -> bool:
    symbol = read.value[0] if len(read.value) == 1 else None
    if not isinstance(symbol, Symbol) or symbol.origin is not Origin.SOURCED:
        return outside_symbol(read.value) is not None
    # Activating a Python environment sets only names that the packs know.
    loads = (c for c in context.job.calls if c.step or c.name in ("source", ".", "eval"))
    # A vendor's toolkit adds the places of its parts.
    place = re.search(r"HOME|PATH|ROOT|DIR|ATB_|ASDOPS_|LCCL_", read.name)
    known = "conda|mamba|activate" + ("" if place else r"|/dtk[^/]*/env\.sh|Ascend/.*set_env\.sh")
    return all(re.search(known, call.span.text) for call in loads)
