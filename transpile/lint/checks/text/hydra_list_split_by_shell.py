import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._hydra_runs import bare_text, hydra_runs
from transpile.model.job import Call
from transpile.syntax import nodes

_BRACES = re.compile(r"=.*\{[^{}]*:[^{}]*,.*\}")
_KEY = re.compile(r"\+*([A-Za-z_][\w.]*)=")


@rule("hydra-list-split-by-shell", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The shell splits a Hydra list or dictionary into several words.

    `key=[a, b]` is cut at the blank, and brace expansion turns `key={a:1,b:2}` into `key=a:1
    key=b:2`. Quote the whole override.
    """
    runs = context.once(hydra_runs)
    yield from _in_other_programs(context, {run.launch.stages[-1].call for run in runs})
    for run in runs:
        for option in run.overrides:
            text, word = bare_text(option.values[0]), option.words[0].word
            parts = word.parts if word else ()
            unquoted = "".join(p.text if isinstance(p, nodes.Literal) else "_" for p in parts)
            if _is_cut(text):
                fault = f"the value of `{option.name}` is cut at a blank, and Hydra rejects it"
            elif _BRACES.search(unquoted):
                fault = f"brace expansion turns the dictionary `{option.name}` into several values"
            else:
                continue
            yield run.finding(context, option.words[0], fault, "quote the whole override")


def _is_cut(text: str) -> bool:
    opened, closed = sum(map(text.count, "[{")), sum(map(text.count, "]}"))
    return text.startswith(("[", "{")) and opened > closed


def _in_other_programs(context: LintContext, hydra: set[Call]) -> Iterator[Finding]:
    """Half a list is as wrong for OmegaConf or MMEngine, which take overrides beside flags."""
    for launch in context.launches:
        if launch.program is None or launch.stages[-1].call in hydra:
            continue
        for word in launch.program.arguments if launch.program.is_python else ():
            found = _KEY.match(word.known_start)
            if found and _is_cut(bare_text(word)[found.end() :]):
                yield Finding(
                    context.word_span(word) or launch.stages[0].call.span,
                    f"the value of `{found[1]}` is cut at a blank, and fails unless the program "
                    "joins the halves",
                    "quote the whole override",
                    severity="warning",
                )
