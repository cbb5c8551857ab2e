"""Tells the variables that a script means to take from outside from those that it forgot."""

import re
from collections.abc import Iterator

from transpile.lint.checks import LintContext
from transpile.model.index.comparisons import comparisons
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import lone_param
from transpile.model.ir.values import NEVER, Origin, Read, Symbol, Value
from transpile.project.neighbours import is_given, is_run_by_ci
from transpile.syntax import nodes
from transpile.syntax.words import literal_text

_FILE_TESTS = ("-e", "-f", "-d", "-r", "-s", "-x")
_SHELL_PREFIXES = ("BASH", "OPT", "REPLY")
_CI_PREFIXES = ("CI_", "GITHUB_", "GITLAB_", "BUILDKITE", "CIRCLE_", "TRAVIS", "JENKINS_")


def outside_symbol(value: Value) -> Symbol | None:
    """The symbol, if the value is just what the caller's environment holds."""
    only = value[0] if len(value) == 1 else None
    return only if isinstance(only, Symbol) and only.origin is Origin.ENVIRONMENT else None


def is_expected_from_outside(context: LintContext, name: str) -> bool:
    """Whether a platform supplies the variable, or the script allows for its absence."""
    if context.rules.is_known_variable(name) or name.startswith(_SHELL_PREFIXES + _CI_PREFIXES):
        return True
    if any(read.defaulted for read in context.job.reads_of(name)):
        return True
    index = context.index
    return any(_is_tested_for_emptiness(index, one) for one in index.expansions_of(name))


def is_supplied(context: LintContext, name: str) -> bool:
    """Whether a comment, a file nearby or a CI job is likely to have the variable exported."""
    if any(f"export {name}=" in one.span.text for one in context.script.comments):
        return True
    project, path = context.job.project, context.source.path
    if path is None:
        return False
    return (name.isupper() and is_run_by_ci(project, path)) or is_given(project, path, name)


def sources_option_parser(context: LintContext) -> bool:
    """As with Kaldi's `. parse_options.sh`, which sets any variable that an argument names."""
    sourced = (one for one in context.job.references if one.sourced)
    return any(re.search(r"parse_?(opt|arg)", str(one.target)) for one in sourced)


def _is_tested_for_emptiness(index: ScriptIndex, expansion: nodes.Node) -> bool:
    """As in `[ -z "$X" ]`, `[ -f "$X" ]`, `[ "$X" = "" ]` and the old `[ "x$X" = x ]`."""
    word, _ = index.word_of(expansion)
    return word is not None and any(
        test.operator in ("-z", "-n")
        or (test.operator in _FILE_TESTS and _guards_all(index, word))
        or (test.right and literal_text(test.right) in ("", "x"))
        for test in comparisons(index.parents[word])
        if test.left is word
    )


def _guards_all(index: ScriptIndex, word: nodes.Word) -> bool:
    """Is the word one variable, which is read only under the test that holds it?"""
    param = lone_param(word)
    holders = (one for one in index.ancestors(word) if isinstance(one, nodes.Branch | nodes.AndOr))
    holder = next(holders, None)
    if param is None or holder is None:
        return False
    return all(holder.span.contains(one.span) for one in index.expansions_of(param.name))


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
        unsupplied = _only_caller_can_supply(context, read)
        if unsupplied and not is_expected_from_outside(context, read.name):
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
    return all(re.search(known, " ".join(map(str, call.words))) for call in loads)
