"""A folded batch script submits each recipe with that recipe's own #SBATCH lines."""

import json
import subprocess
import sys

import pytest

from tests.real.workspace import CHECKOUT, JOBS

# It reports what a rank was given. Only the allocation matters here, so the ranks do not meet.
PROGRAM = """\
import json, os, socket, sys
report = {"rank": int(os.environ["SLURM_PROCID"]), "host": socket.gethostname()}
report |= {"job": os.environ["SLURM_JOB_NAME"], "arguments": sys.argv[1:]}
with open(f"report-{os.getpid()}.json", "w") as file:
    json.dump(report, file)
"""
RECIPES = {"small": (1, "12"), "medium": (1, "24"), "large": (2, "48")}  # nodes and layers


def take_reports(workspace):
    reports = workspace.reports()
    for file in workspace.folder.glob("report-*.json"):
        file.unlink()
    return reports


@pytest.mark.parametrize("form", ["python", "shell"])
def test_recipes_get_their_own_node_counts(workspace, form):
    (workspace.folder / "report.py").write_text(PROGRAM)
    for name, (nodes, layers) in RECIPES.items():
        text = (JOBS / "sized.sbatch").read_text().replace("small", name)
        text = text.replace("--nodes=1", f"--nodes={nodes}").replace(
            "layers 12", f"layers {layers}"
        )
        (workspace.folder / f"sized_{name}.sbatch").write_text(text)
    command = [sys.executable, "-m", "transpile", "fold", workspace.folder, "--to", form]
    (fold,) = json.loads(subprocess.check_output([*command, "--format", "json"], cwd=CHECKOUT))

    for name in ("small", "large"):
        assert workspace.run({"node1": f"sbatch sized_{name}.sbatch 'two words'"}) == [0]
        expected = take_reports(workspace)
        submit = f"{fold['launcher']} {name} --submit -- 'two words'"
        assert workspace.run({"node1": submit}) == [0]
        reports = take_reports(workspace)
        assert len({one["host"] for one in reports}) == RECIPES[name][0]
        assert [one | {"host": ""} for one in reports] == [one | {"host": ""} for one in expected]
        assert reports[0]["job"] == name and reports[0]["arguments"][-1] == "two words"
