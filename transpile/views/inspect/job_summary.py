"""The facts about a job that `inspect` shows, as text or as JSON."""

from functools import cached_property

from transpile.model.ir.facts import Step
from transpile.model.ir.values import render
from transpile.model.job import Call, Input, Job
from transpile.model.launch.accelerator import detect
from transpile.model.launch.launches import launches
from transpile.model.launch.run_scope import RunScope, script_scope, started_scope
from transpile.model.launch.topology import batch_header
from transpile.model.launch.used_scripts import ScriptUse, used_scripts
from transpile.packs import Rules
from transpile.packs.names import NameSet
from transpile.secrets import Secrets
from transpile.views.inspect.launch_rows import LaunchRows
from transpile.views.inspect.secret_masking import Masker
from transpile.views.inspect.variant_merging import MergedLaunch, merge


class Summary:
    def __init__(self, job: Job, rules: Rules, given: Secrets) -> None:
        """`given` are the secrets among the arguments and variables that the user gave."""
        self.job = job
        self.rules = rules
        self.launches = launches(job, rules)
        self.detection = detect(job, rules)
        self.header = batch_header(job, rules)
        self.run_scope = script_scope(job, self.launches, rules)
        self.masker = Masker(job, given)

    @cached_property
    def merged_launches(self) -> list[MergedLaunch]:
        return merge(self.job, self.launches, LaunchRows(self.job, self.masker))

    def scripts(self) -> list[tuple[ScriptUse, RunScope]]:
        """Sourced and started scripts, once for each place and name."""
        distinct = {
            (use.reference.call.span, render(use.name)): use for use in used_scripts(self.job)
        }
        return [
            (use, started_scope(use.reference.call, self.job, self.launches, self.rules))
            for use in distinct.values()
        ]

    def environment_steps(self) -> list[Call]:
        steps = [call for call in self.job.calls if call.step is Step.ENVIRONMENT]
        return list({(call.span, *map(str, call.words)): call for call in steps}.values())

    def default(self, read: Input) -> str | None:
        if read.default is None:
            return None
        return self.masker.value(read.default)

    def tested(self, read: Input) -> list[str]:
        return [self.masker.text(text) for text in read.tested_against]

    def provider(self, name: str) -> str | None:
        """The launcher or platform that sets a variable, where only one does."""
        found = {
            platform.title
            for platform in self.rules.platforms
            if name in NameSet((*platform.variables.values(), *platform.other_variables))
        } or {spec.id for spec in self.rules.launchers.values() if name in spec.variables.values()}
        shared = any(name in pack.variables for pack in self.rules.environments)
        return found.pop() if len(found) == 1 and not shared else None
