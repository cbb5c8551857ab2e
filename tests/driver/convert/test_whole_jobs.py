"""A job's scripts are ported together or not at all."""

import errno
import os
from pathlib import Path

import pytest

RANK = "#!/bin/bash\npython pretrain.py --rank $OMPI_COMM_WORLD_RANK --day `date`\n"
DRIVER = "#!/bin/bash\nmpirun -np 4 bash ./rank.sh\n"
REFUSED = "#!/bin/bash\nssh head mpirun -np 4 python warm.py\nhorovodrun -np 2 python warm.py\n"
ALONE = "#!/bin/bash\nmpirun -np 2 python alone.py\n"
PORT = (".", "--launcher", "torchrun")
IN_PLACE = ("--to", "shell", "--in-place")
WAYS = [IN_PLACE, ("--to", "shell", "-o", "out"), (), ("-o", "out"), ("--relink",)]


def changed(files):
    """The stems of the files that are new or differ."""
    found = {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}
    return {Path(name).stem for name, text in found.items() if files.get(name) != text}


@pytest.mark.parametrize("way", WAYS)
def test_a_refused_driver_keeps_its_scripts_as_they_are(convert, way):
    files = {
        "run.sh": REFUSED + "source ./env.sh\nbash ./rank.sh\n",
        "env.sh": "DAY=`date`\n",
        "rank.sh": RANK,
        "other.sh": ALONE,
    }
    status, said = convert(files, *PORT, *way)
    assert (status, changed(files)) == (1, {"other"})
    assert "rank.sh: error: left as it is: run.sh, which starts or sources it, cannot be" in said


@pytest.mark.parametrize("way", WAYS)
def test_a_refused_script_keeps_its_driver_as_it_is(convert, way):
    files = {"run.sh": DRIVER + "bash ./after.sh\n", "after.sh": "if\n", "rank.sh": RANK}
    status, said = convert(files, *PORT, *way)
    assert (status, changed(files)) == (1, set())
    assert "run.sh: error: left as it is: after.sh, which it starts or sources" in said


@pytest.mark.parametrize(
    "call", ['bash "$ROOT/rank.sh"', "bash ./ra$1.sh", "bash ./middle.sh", "bash ./rank.sh\nfi"]
)
def test_however_the_script_is_reached(convert, call):
    files = {"run.sh": f"{REFUSED}{call}\n", "rank.sh": RANK}
    if "middle" in call:
        files["middle.sh"] = "bash $D/rank.sh\n"
    assert (convert(files, *PORT, *IN_PLACE)[0], changed(files)) == (1, set())


def test_a_shared_script_ties_two_drivers_only_if_the_port_changes_it(convert):
    files = {
        "bad.sh": REFUSED + "source ./env.sh\nbash ./rank.sh\n",
        "tied.sh": DRIVER,
        "free.sh": ALONE + "source ./env.sh\n",
        "env.sh": "export SEED=1\n",
        "rank.sh": RANK,
    }
    convert(files, *PORT, "--to", "shell", "-o", "out")
    assert changed(files) == {"free", "env"}


def test_a_diff_shows_no_half_of_a_job(convert):
    files = {"run.sh": REFUSED + "bash ./rank.sh\n", "rank.sh": RANK}
    assert convert(files, *PORT, "--to", "shell", "--diff")[1].endswith("2 not converted.\n")


@pytest.mark.parametrize("name", ["rank.sh", "run.sh"])
def test_a_file_that_cannot_be_replaced_keeps_the_other(convert, monkeypatch, name):
    def replace(draft, path, usual=os.replace):
        if path.name == name:
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        usual(draft, path)

    monkeypatch.setattr(os, "replace", replace)
    files = {"run.sh": DRIVER, "rank.sh": RANK, "other.sh": ALONE}
    status, said = convert(files, *PORT, *IN_PLACE)
    assert (status, changed(files)) == (1, {"other"})
    assert said.count("Operation not permitted") == 2


def test_a_whole_job_is_ported(convert):
    files = {"run.sh": DRIVER, "rank.sh": RANK}
    assert (convert(files, *PORT, *IN_PLACE)[0], changed(files)) == (0, {"run", "rank"})


def test_a_ported_launcher_never_calls_the_old_script(convert):
    files = {"run.sh": DRIVER, "rank.sh": RANK}
    status, said = convert(files, *PORT)
    assert (status, changed(files)) == (1, set())
    assert "in its old form" in said
    status, said = convert({}, *PORT, "-o", "out")
    assert status == 0 and "the originals: out/rank.sh" in said
    assert sorted(os.listdir("out")) == ["rank.py", "rank.sh", "run.py"]
    assert "OMPI" not in Path("out/rank.sh").read_text()
    assert convert({}, *PORT, "-o", "out", "--check")[0] == 0
    Path("out/rank.sh").unlink()
    assert convert({}, *PORT, "-o", "out", "--check")[0] == 1
