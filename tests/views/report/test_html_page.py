"""`--report`, through the command line."""

import subprocess
import sys
from pathlib import Path

import pytest

from transpile import api

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "fixtures" / "scripts"
JOB = """#!/bin/bash
# Two hosts.
export CUDA_VISIBLE_DEVICES=0,1
export CUDA_DEVICE_ORDER=PCI_BUS_ID
HERE=`pwd`
torchrun --nnodes 2 --nproc_per_node 2 --node_rank "$1" train.py \\
    --out "$HERE" \\
    --learning-rate 1e-4 \\
    --batch-size 32 \\
    --max-steps 90000
"""
VALUE = "q7Zr41mmXw90kkLp"


def counterparts(script, text):
    """The lines of the original that the output's line with this text is most closely linked to."""
    (number,) = [n for n, line in enumerate(script["output"]["lines"], 1) if text in line]
    links = [link for link in script["output"]["links"] if link[2] <= number <= link[3]]
    first, last, *_ = min(links, key=lambda link: link[3] - link[2])
    return "\n".join(script["lines"][first - 1 : last])


@pytest.mark.parametrize("port", [(), ("--accelerator", "ascend")])
def test_python_lines_lead_to_the_lines_that_the_user_wrote(project, port):
    project.write(job=JOB)
    script = project.scripts("job.sh", *port)["job.sh"]
    assert counterparts(script, 'VISIBLE_DEVICES"] =') == "export CUDA_VISIBLE_DEVICES=0,1"
    assert counterparts(script, '"--batch-size"') == "    --batch-size 32 \\"
    assert counterparts(script, "# Two hosts.") == "# Two hosts."


def test_arguments_later_branches_and_here_documents_are_linked(project):
    project.write(
        job='SIZE=$1\nif [ -d "$SIZE" ]; then\n  one\nelif [ -f other.txt ]; then\n  two\nfi\n'
        'cat > a.json <<END\n{"x": "$SIZE"}\nEND\npython train.py "$SIZE"\n'
    )
    script = project.scripts("job.sh")["job.sh"]
    assert counterparts(script, "size: str") == "SIZE=$1"
    assert counterparts(script, "other.txt") == "elif [ -f other.txt ]; then"
    assert '{"x": "$SIZE"}' in counterparts(script, '"x"')


def test_the_output_is_the_same_with_a_report_and_is_shown_without_helpers(project):
    scripts = project.scripts(str(FIXTURES), "-o", "out")
    plain = [sys.executable, "-m", "transpile", FIXTURES, "-o", project.folder / "out", "--check"]
    assert subprocess.run(plain, cwd=ROOT, capture_output=True).returncode == 0
    for script in scripts.values():
        written = (project.folder / script["output_name"]).read_text().splitlines()
        output = script["output"]
        assert len(output["lines"]) + output["left_out"] == len(written)
        assert output["left_out"] > 50 and len(output["links"]) > 5


def test_a_table_row_leads_to_its_branch_and_bindings_are_pictured(project):
    (script,) = project.scripts(str(FIXTURES / "rank_binding.sh"), "-o", "out").values()
    assert counterparts(script, '"2": Binding').startswith("2)\n    export HIP_VISIBLE_DEVICES=2")
    (picture,) = script["pictures"]
    expected = {"device": "2", "adapter": "mlx5_2:1", "cores": "32-47", "memory": "1"}
    assert len(picture["ranks"]) == 4 and picture["ranks"]["2"] == expected


def test_a_port_lists_changes_and_pictures_both_launches(project):
    project.write(job=JOB)
    ports = ("--accelerator", "ascend", "--launcher", "srun")
    script = project.scripts("job.sh", "--to", "shell", *ports)["job.sh"]
    assert (script["accelerator"], script["launchers"]) == ("cuda", ["torchrun"])
    listed = {(kind, line, rule.split("/")[0]) for kind, line, _, rule in script["remarks"]}
    assert {("changed", 3, "accelerator"), ("dropped", 4, "accelerator")} <= listed
    assert ("changed", 5, "clean") in listed
    assert counterparts(script, "HERE=$(pwd)") == "HERE=`pwd`"
    assert {3, 4, 5} <= set(script["output"]["removed"]) and 2 not in script["output"]["removed"]
    (before,), (after,) = script["pictures"], script["ported_pictures"]
    assert (before["nodes"], before["per_node"], before["total"]) == (2, 2, 4)
    assert after["command"].startswith("srun") and after["line"] == 6


def test_every_script_appears_with_its_family(project):
    project.write(
        main="source ./settings.sh\nbash ./job.sh\nbash ./gone.sh\n",
        settings="SEED=1\n",
        job=JOB,
        broken="echo fine\nif true; then\n",
    )
    scripts = project.scripts("main.sh", "settings.sh", "job.sh", "broken.sh", "missing.sh")
    assert {name: one["state"] for name, one in scripts.items()} == {
        "main.sh": "converted",
        "job.sh": "converted",
        "settings.sh": "left as shell",
        "broken.sh": "refused",
        "missing.sh": "refused",
    }
    assert scripts["broken.sh"]["lines"] == ["echo fine", "if true; then"]
    assert scripts["broken.sh"]["remarks"][0][0] == "error"
    assert [use[:2] for use in scripts["main.sh"]["uses"]] == [
        ["sources", "settings.sh"],
        ["starts", "job.sh"],
        ["starts", "./gone.sh (not found)"],
    ]
    assert scripts["job.sh"]["used_by"][0][:2] == ["is started by", "main.sh"]


def test_the_verification_is_shown(project, sandboxed):
    project.write(job=JOB)
    script = project.scripts("job.sh", "--verify")["job.sh"]
    assert script["verdict"] == "same" and "scenario" in script["verification"][0]


@pytest.mark.parametrize("how", [(), ("--to", "shell"), ("--launcher", "mpirun")])
def test_secrets_are_masked_wherever_they_end_up(project, how):
    launch = "torchrun --standalone --nproc_per_node 2 train.py"
    project.write(
        named=f"export HF_TOKEN={VALUE}\n{launch} --again {VALUE} # {VALUE}\n",
        default=f'API_KEY=${{API_KEY:-{VALUE}}}\n{launch} --name "$API_KEY"\n',
        passed_on=f'K={VALUE}\nwandb login "$K"\n{launch}\n',
        pictured=f"TOKEN={VALUE}\ntorchrun --nnodes $TOKEN $TOKEN.py\nbash $TOKEN.sh\n",
        long=f'PRIVATE_KEY="BEGIN-OF-IT\n{VALUE}\nEND-OF-IT"\n{launch} --k "$PRIVATE_KEY"\n',
        broken=f"TOKEN={VALUE}\necho {VALUE} (\n",
    )
    scripts = project.scripts(".", "-o", "out", *how)
    assert VALUE not in project.page.read_text()
    assert scripts["named.sh"]["lines"][0] == "export HF_TOKEN=***"
    assert scripts["long.sh"]["lines"][3].startswith("torchrun")
    assert VALUE in next(project.folder.glob("out/named.*")).read_text()


def test_stray_bytes_and_direction_marks_are_spelled_out(project):
    (project.folder / "a.sh").write_bytes(b"echo '\xff' '\xe2\x80\xae'\n")
    (line,) = project.scripts("a.sh")["a.sh"]["lines"]
    assert line.isprintable() and line.startswith("echo ")


def test_only_a_report_is_replaced_without_force(project):
    project.write(job=JOB)
    project.page.write_text("mine")
    done = project.run("job.sh")
    assert done.returncode == 2 and "is not a report" in done.stderr
    assert project.page.read_text() == "mine" and not (project.folder / "job.py").exists()
    assert project.run("job.sh", "--force").returncode == 0
    assert project.scripts("job.sh")["job.sh"]["delivery"] == "up to date"
    assert project.run("job.sh", "--force", report="job.sh").returncode == 2
    assert (project.folder / "job.sh").read_text() == JOB


def test_a_report_that_cannot_be_written_is_an_error(project):
    project.write(job=JOB)
    done = project.run("job.sh", report="job.sh/report.html")
    assert done.returncode == 1 and "cannot write the report" in done.stderr


def test_a_conversion_without_a_report_gathers_nothing():
    assert [result.details for result in api.convert(b"python a.py")] == [None]


def test_reasons_say_what_changed_and_none_is_listed_twice(project):
    project.write(job='A=`pwd`\nif true; then\ncp x $1/y\nfi\nC="train --name $1"\neval $C\n')
    remarks = project.scripts("job.sh", "--to", "shell", "-o", "out")["job.sh"]["remarks"]
    reasons = {rule: text for _, _, text, rule in remarks}
    assert reasons["clean/backticks"].startswith("Backticks become `$( )`")
    assert reasons["clean/quote"].startswith("Quotes are put around $1")
    assert reasons["clean/shebang"].startswith("`#!/bin/bash` is added")
    assert reasons["clean/indent"].startswith("The line is indented")
    assert [kind for kind, _, text, _ in remarks if "without eval" in text] == ["warning"]
