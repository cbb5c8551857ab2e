import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._hydra_runs import HydraRun, hydra_runs
from transpile.model.files.hydra_configs import DIR_FLAGS, NAME_FLAGS, PATH_FLAGS
from transpile.model.ir.values import Field
from transpile.model.launch.options import Option

_NAMING_FLAGS = (*NAME_FLAGS, *PATH_FLAGS, *DIR_FLAGS)
_LONG_FLAGS = """--help --hydra-help --version --cfg --resolve --package --run --multirun --info
--shell-completion --config-path --config-name --config-dir --experimental-rerun""".split()


@rule("hydra-stray-argument", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra program gets a word that is no override, or overrides in two groups.

    Hydra rejects an empty word, a key without `=`, and `--key=value`. It also takes only one run
    of overrides, so its own flags such as `--config-name` must not stand among them.
    """
    for run in context.once(hydra_runs):
        if not run.certain:
            continue
        overrides = run.overrides
        for index, option in enumerate(run.options):
            word = option.words[0]
            if option.kind == "flag" and _is_dashed_key(option.name, run):
                fault = f"Hydra has no option `{option.name}`"
                advice = "drop the dashes, and give the value after `=`"
            elif option.kind == "positional" and word.text == "":
                fault, advice = "Hydra rejects this empty word", "pass it only if it is not empty"
            elif option.kind == "positional" and _is_bare_key(word, run.options[:index]):
                fault, advice = "Hydra rejects a key without `=`", "give its value in the same word"
            elif option.name in _NAMING_FLAGS and all(
                any(one in overrides for one in side)
                for side in (run.options[:index], run.options[index:])
            ):
                fault = f"Hydra rejects the overrides after `{option.name}`, as others precede it"
                advice = f"put `{option.name}` ahead of all overrides"
            else:
                continue
            yield run.finding(context, word, fault, advice)
            break


def _is_dashed_key(name: str, run: HydraRun) -> bool:
    """Hydra also takes an abbreviation of its own flags."""
    is_foreign = name.startswith("--") and not any(one.startswith(name) for one in _LONG_FLAGS)
    return "." in name or (is_foreign and run.is_read)


def _is_bare_key(word: Field, earlier: tuple[Option, ...]) -> bool:
    dotted = re.fullmatch(r"\+*[a-z_]\w*(\.[a-z_]\w*)+", word.text or "")
    return bool(dotted and earlier and not word.via)
