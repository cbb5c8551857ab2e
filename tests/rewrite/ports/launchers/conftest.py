from pathlib import Path
from types import SimpleNamespace

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.rewrite.edits import rewrite
from transpile.rewrite.ports.launchers.launcher_plan import LauncherGoal
from transpile.rewrite.ports.launchers.port_launcher import plan_launcher_port
from transpile.syntax.parser import parse
from transpile.syntax.source import Source


@pytest.fixture
def port(tmp_path):
    """Ports a text as job.sh, and checks that a second port changes nothing."""

    def run(text, target, given=(), keep_starter=False):
        path: Path = tmp_path / "job.sh"
        path.write_text(text)
        together = (path, *(tmp_path / name for name in given))
        goal = LauncherGoal(target, frozenset(together), keep_starter)
        job = analyze(parse(Source("job.sh", text, path)))
        plan = plan_launcher_port(job, goal)
        done = rewrite(job, plan.rules)
        assert not done.diagnostics
        again = plan_launcher_port(done.job, goal)
        assert not rewrite(done.job, again.rules).changes
        return SimpleNamespace(
            text=done.source.text,
            start=plan.start,
            notes=" ".join(note.message for note in plan.notes),
            todo=" ".join(c.fix.reason for c in done.changes if c.fix.effect == "needs a person"),
        )

    return run
