import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.files.locations import path_targets, repository
from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir.facts import Step
from transpile.model.job import Call, Job
from transpile.model.launch.batch_jobs import pbs_options
from transpile.model.launch.layers import Program
from transpile.project.neighbours import texts_beside

_CHANGE_FOLDER = ("-d", "-w", "-cwd")
_RUN_BY_HAND = re.compile(r"qsub\b.* -I\b|\$ \./\S+\.sh\b")
_MOVES = ("cd", "pushd")
_STARTS_ELSEWHERE = ("--wdir", "-wdir", "--chdir", "--pwd", "--workdir")


@rule("pbs-starts-in-home", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A PBS job starts a program by a relative path, and has not changed folder.

    Unlike Slurm, PBS starts a job in the home folder, and not where it was submitted. Begin with
    `cd "$PBS_O_WORKDIR"`. It is a hint if a README beside the script shows an interactive job,
    which stays in the folder of its user.
    """
    job = context.job
    if {one.scheduler for one in job.directives if one.effective} != {"pbs"}:
        return
    for option in pbs_options(job):
        # `-l wd` is a site's own way to ask for the submit folder.
        if option.name in _CHANGE_FOLDER or "wd" in (option.text or "").split(","):
            return
    settled = _before_any_move(context)
    for launch in context.launches:
        stage = launch.stages[0]
        if stage.call not in settled or stage.program is None:
            continue
        if any(layer.option(*_STARTS_ELSEWHERE) for layer in stage.layers):
            continue
        word = stage.program.word
        if _is_beside_script(job, stage.program) and (span := context.own_span(stage.call.span)):
            yield Finding(
                span,
                f"PBS starts the job in the home folder, and looks for {word} from there",
                'put `cd "$PBS_O_WORKDIR"` ahead of it',
                severity="hint" if _is_run_by_hand(context) else None,
            )
            return


def _is_run_by_hand(context: LintContext) -> bool:
    texts = texts_beside(context.job.project, context.source.path).items()
    return any(_RUN_BY_HAND.search(text) for name, text in texts if name.endswith(".md"))


def _before_any_move(context: LintContext) -> set[Call]:
    unread = {one.call for one in context.job.references if one.sourced and one.script is None}
    found = set()
    for call in context.job.calls:
        may_move = call in unread and call.step is not Step.ENVIRONMENT
        if may_move or (call.name in _MOVES and not call.context.captured):
            break
        found.add(call)
    return found


def _is_beside_script(job: Job, program: Program) -> bool:
    """Whether it is named by a relative path, which is not meant to start from the home folder."""
    start = program.word.known_start
    is_on_path = program.kind == "command" and "/" not in start
    if not start or start.startswith(("/", "~")) or is_on_path:
        return False
    # A program that is built in a checkout need not be there yet.
    is_built = program.kind == "command" and start.startswith("./") and repository(job) is not None
    targets = path_targets(job, program.word.value, START_FOLDER)
    return is_built or start.startswith("../") or any(job.project.is_file(t.path) for t in targets)
