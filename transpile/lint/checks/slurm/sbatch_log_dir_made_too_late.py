import re
from collections.abc import Iterator
from posixpath import normpath

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.slurm._batch_scripts import has_sbatch_lines
from transpile.model.job import Call
from transpile.model.launch.topology import batch_header
from transpile.project.neighbours import texts_beside

_PATTERNS = {
    "SLURM_JOB_ID": "%j",
    "SLURM_JOBID": "%j",
    "SLURM_JOB_NAME": "%x",
    "SLURM_ARRAY_JOB_ID": "%A",
    "SLURM_ARRAY_TASK_ID": "%a",
    "USER": "%u",
    "PWD": ".",
    "SLURM_SUBMIT_DIR": ".",
}


@rule("sbatch-log-dir-made-too-late", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """The batch script makes the folder of its own log.

    Slurm opens the log before the script starts. Before 23.02 it makes no missing folder, so the
    job fails without a trace before it reaches `mkdir`. Make the folder before submitting. It is
    a hint if the folder is absolute, and so outlasts a checkout, or if a file nearby makes it.
    """
    header = batch_header(context.job, context.rules) if has_sbatch_lines(context) else None
    if header is None or any(call.name == "sbatch" for call in context.job.calls):
        return  # a script that submits itself makes the folder in time
    for option in header.options:
        if option.name not in ("--output", "--error") or not option.text or not option.span:
            continue
        folder = normpath(option.text.rpartition("/")[0])
        for call in context.job.calls if folder != "." else ():
            has_d = any(word.known_start.startswith("-d") for word in call.words)
            makes = call.name == "mkdir" or (call.name == "install" and has_d)
            if makes and folder in _made_by(call):
                yield Finding(
                    option.span,
                    f"Slurm opens the log before the script makes {folder}, "
                    "so before Slurm 23.02 the job fails if that folder is not there yet",
                    "make the folder before submitting, or log to one that exists",
                    (Label(call.span, "this runs too late"),),
                    severity="hint" if _is_made_beforehand(context, folder) else None,
                )
                return


def _is_made_beforehand(context: LintContext, folder: str) -> bool:
    if folder.startswith("/") and "%" not in folder.replace("%u", ""):
        return True
    texts = texts_beside(context.job.project, context.source.path)
    # Another batch script makes it just as late.
    others = (text for text in texts.values() if "#SBATCH" not in text)
    return any(re.search(rf"mkdir .*\b{re.escape(folder)}\b", text) for text in others)


def _made_by(call: Call) -> Iterator[str]:
    """The folders, spelled as a directive would spell them."""
    for variant in call.variants(4, environment=False):
        for word in variant.argv[1:]:
            path = normpath(re.sub(r"\$\{?(\w+)\}?", lambda m: _PATTERNS.get(m[1], m[0]), word))
            yield path
            while not word.startswith("/") and (path := path.rpartition("/")[0]):
                yield path
