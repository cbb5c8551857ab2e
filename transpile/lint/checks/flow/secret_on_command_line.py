from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._credentials import credential_in, is_credential
from transpile.model.launch.options import Option
from transpile.secrets import is_harmless


@rule("secret-on-command-line", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A credential is passed to a job as an argument.

    Every user of the node can read it with `ps`, and experiment trackers publish the command line
    on the run's page. Export the variable and drop the option: the libraries read `HF_TOKEN` and
    `WANDB_API_KEY` themselves, and `mpirun -x NAME` or `docker run -e NAME` need no value.
    It is a hint unless the job reports to a tracker.
    """
    names = {one.name for one in context.job.reads} | {one.name for one in context.options}
    if not any(map(is_credential, names)):
        return
    for option, launches in context.options.items():
        credential = _credential(option)
        flag = option.span if option.spelling else None
        if credential and (span := context.own_span(flag, launches[0].stages[0].call.span)):
            yield Finding(
                span,
                f"{credential} becomes part of the command line, which `ps` and "
                "experiment trackers show",
                "drop the argument, and let the program read it from the environment",
                severity=None if _is_exposed(context, option) else "hint",
            )
            return


def _is_exposed(context: LintContext, option: Option) -> bool:
    """Does a tracker publish it?"""
    is_variable = any(word.via for word in option.values)
    is_tracked = any("wandb" in (one.text or "") for one in context.options)
    return is_variable and is_tracked and "wandb" not in option.name


def _credential(option: Option) -> str | None:
    if option.kind == "assignment":  # `env NAME=value` replaces itself with the program at once
        return None
    for word in option.values:
        what = credential_in(word.value)
        if what is None and is_credential(option.name):
            what = f"the value of `{option.spelling}`"
        if what and not (is_harmless(text := str(word)) or text == "EMPTY"):
            if not text.startswith(("/", "./", "~")):
                return what
    return None
