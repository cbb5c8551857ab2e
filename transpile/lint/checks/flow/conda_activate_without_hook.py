import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.flow._job_calls import shell_of
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.walk import walk

_MANAGERS = ("conda", "mamba", "micromamba")
_READS_PROFILE = re.compile(r"-[a-z]*[il][a-z]*|--login")  # an interactive or a login shell


@rule("conda-activate-without-hook", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`conda activate` runs in a shell that has not loaded conda's hook.

    Activation is a shell function, and a script does not inherit it from the terminal. The command
    fails with a request to run `conda init`; without `set -e`, the job then runs in the wrong
    environment. Run `eval "$(conda shell.bash hook)"` first, or source `conda.sh`. It is a hint in
    a file that looks meant to be sourced: it has no shebang, and activates in a function or last.
    """
    shebang = context.index.shebang
    if shebang and not shebang.options.keys().isdisjoint("il"):
        return
    hooked: set[Call | None] = set()
    for call in context.job.calls:
        manager = (call.name or "").rpartition("/")[2]
        shell = shell_of(call)
        if manager not in _MANAGERS or [word.text for word in call.words[1:2]] != ["activate"]:
            if _may_load_hook(call):
                hooked.add(shell)
            continue
        if shell in hooked or call.span.source is not context.source:
            continue
        if shell and any(_READS_PROFILE.fullmatch(str(word)) for word in shell.words):
            continue
        if _is_one_of_several_attempts(context, call):
            continue
        hook = "shell.bash hook" if manager == "conda" else "shell hook --shell bash"
        line = f'eval "$({manager} {hook})"'
        alone = call.span.column == 1 and call.parent is None and not call.context.tested
        is_setup = (
            context.index.enclosing(call.node, nodes.Function) or call is context.job.calls[-1]
        )
        yield Finding(
            call.span,
            f"`{manager} activate` fails unless this script is sourced: "
            f"its shell has not loaded {manager}'s hook",
            f"run `{line}` first, in the same shell",
            repair=Repair.of(Edit.before(call.span, f"{line}\n")) if alone else None,
            severity="hint" if is_setup and not (shebang or shell) else None,
        )
        return


def _is_one_of_several_attempts(context: LintContext, call: Call) -> bool:
    """As in `conda activate x || source activate x`."""
    return any(
        isinstance(node, nodes.Literal) and node.text.endswith("activate")
        for chain in context.index.ancestors(call.node)
        if isinstance(chain, nodes.AndOr) and "||" in chain.operators
        for command in chain.commands[chain.operators.index("||") + 1 :]
        for node in walk(command)
    )


def _may_load_hook(call: Call) -> bool:
    if call.name not in ("source", ".", "eval", "module", "ml", "spack"):
        return False
    text = " ".join(map(str, call.words))
    if call.name == "eval":
        return "$" in text
    return not call.step or re.search(r"(?i)conda|mamba|forge|python|activate|\$", text) is not None
