"""The settings files of a launcher command, as the model reads them."""

from dataclasses import dataclass

from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.named_settings import NamedSettings
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import Option
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan
from transpile.rewrite.ports.launchers.program.command_launches import launches_in


@dataclass(frozen=True)
class CommandSettings:
    """Empty on a branch that constants rule out, which has no launch."""

    settings: LaunchSettings | None = None
    layer: Layer | None = None  # the launch's own, which is not the command's

    def of_launcher(self, holds: str) -> NamedSettings | None:
        return self.settings.of(self.layer, holds) if self.settings else None

    def of_program(self, holds: str) -> NamedSettings | None:
        return self.settings.of(None, holds) if self.settings else None

    @property
    def stored(self) -> list[Option]:
        return self.settings.stored(self.layer) if self.settings else []


def settings_of(plan: LauncherPlan, command: LauncherCommand) -> CommandSettings:
    words = list(map(str, command.words))
    for launch in launches_in(plan.job):
        for stage in launch.stages:
            if stage.call is command.call and list(map(str, stage.words)) == words:
                layer = stage.layers[len(command.before)]
                return CommandSettings(LaunchSettings(plan.job, launch), layer)
    return CommandSettings()
