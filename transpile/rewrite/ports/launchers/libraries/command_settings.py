"""The settings files of a launcher command, as the model reads them."""

from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.launch.launches import launches
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan


def settings_of(plan: LauncherPlan, command: LauncherCommand) -> LaunchSettings | None:
    """None on a branch that constants rule out."""
    words = list(map(str, command.words))
    for launch in launches(plan.job, plan.rules):
        for stage in launch.stages:
            if stage.call is command.call and list(map(str, stage.words)) == words:
                return LaunchSettings(plan.job, launch)
    return None
