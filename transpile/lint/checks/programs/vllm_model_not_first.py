from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import command_rule, place
from transpile.model.files.interfaces import CommandLine
from transpile.model.launch.options import base_name


@command_rule("vllm-model-not-first", "warning")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """`vllm serve` gets options ahead of its model.

    vLLM looks for the model straight after `serve`. From 0.17 it refuses another order whenever
    `--served-model-name` is given, and an option that takes several values swallows a model that
    follows it. Put the model first.
    """
    given = line.arguments.given
    command = [base_name(line.program.word), *map(str, line.program.arguments[:1])]
    if command != ["vllm", "serve"] or not given or not given[0].spelling:
        return
    if given[0].word is not line.program.arguments[1]:
        return  # a word that is not known comes first
    flags = {one.interface.normal(one.spelling) for one in given}
    if flags & {"--model", "--config"}:
        return
    span = place(context, line)
    if span and ("--served-model-name" in flags or any(not one.spelling for one in given)):
        yield Finding(
            span,
            f"{given[0].spelling} stands where the model belongs: vLLM 0.17 and later refuse this "
            "order whenever --served-model-name is given",
            "put the model straight after `serve`",
        )
