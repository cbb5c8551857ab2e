"""The shell target. The clean-ups and ports have edited the script, so its text is the output."""

from transpile.emit.target import EmitOptions, Output, Target
from transpile.model.job import Job
from transpile.packs import Rules
from transpile.rewrite.fold.recipes import Fold


class ShellTarget(Target):
    title = "shell"
    suffix = ".sh"
    flags = frozenset({"--in-place", "--no-clean", "--verify"})
    edits_script = True

    def emit(self, job: Job, options: EmitOptions) -> Output:
        return Output(job.script.source.text)

    def emit_fold(self, fold: Fold, rules: Rules, options: EmitOptions) -> Output:
        from transpile.emit.shell.folded_script import folded_script  # loads jinja2

        return folded_script(fold, rules)
