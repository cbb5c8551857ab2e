from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.lint.checks.launching._misread_words import stray_word, value_fault


@launcher_rule("stray-word-taken-for-program", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher takes an option's value for the program to start.

    It starts the first word that belongs to no option. That is the value in `--hostfile= hosts`,
    in `--multi_gpu True` and in `srun -K 1`, and the rest of the list in `--gpu_ids 0, 1`.
    """
    if value_fault(run) is None and (finding := stray_word(run)):
        yield finding
