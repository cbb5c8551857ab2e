"""The other scripts of a job, also those that the analysis could not follow."""

from transpile.model.files.locations import file_targets
from transpile.model.ir.values import with_holes
from transpile.model.job import Job, Reference
from transpile.model.launch.launches import Launch
from transpile.rewrite.ports.accelerators.value_choices import without_choices
from transpile.syntax import nodes
from transpile.syntax.script_files import SCRIPT_SUFFIXES


def other_scripts(job: Job, launches: list[Launch]) -> dict[Reference, list[nodes.Script]]:
    """Each place that sources or starts one, with the files that it can mean."""
    known = {one.call for one in job.references}
    by_computed_name = [
        Reference(False, launch.program.word, launch.call)
        for launch in launches
        if launch.launcher and launch.program and launch.call not in known
        if with_holes(launch.program.word.value, "*").endswith(SCRIPT_SUFFIXES)
    ]
    every = (*job.references, *by_computed_name)
    return {one: list(one.trees) or _in_repository(job, one) for one in every}


def _in_repository(job: Job, reference: Reference) -> list[nodes.Script]:
    """The job may be started from any folder above the script."""
    found = []
    for path in without_choices(reference.target.value):
        targets = file_targets(job, path, reference.call.folder)
        trees = (job.project.script(one.path) for one in targets if job.project.is_file(one.path))
        found += list(filter(None, trees))[:1]
    return found
