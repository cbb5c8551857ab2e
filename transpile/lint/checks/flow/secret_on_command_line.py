from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._credentials import credential_in, is_credential
from transpile.model.launch.options import Option
from transpile.secrets import is_harmless

_READ_BY_LIBRARIES = ("HF_TOKEN", "HUB_TOKEN", "WANDB_API_KEY", "OPENAI_API_KEY")


@rule("secret-on-command-line", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A credential is passed to a job as an argument.

    Every user of the node can read it with `ps`, and experiment trackers publish the command line
    on the run's page. Export the variable and drop the option: the libraries read `HF_TOKEN` and
    `WANDB_API_KEY` themselves, and `mpirun -x NAME` or `docker run -e NAME` need no value.
    It is a hint for a program that may have no other way to take the credential.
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
                severity=None if _is_needless(option) else "hint",
            )
            return


def _is_needless(option: Option) -> bool:
    """Is it filled from a variable that the program's libraries read anyway?"""
    reads = (read.name for word in option.values for read in word.via)
    return any(name.endswith(_READ_BY_LIBRARIES) for name in reads)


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
