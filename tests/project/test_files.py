import glob
import os

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.project import Project
from transpile.syntax.parser import parse


def job_of(project, path):
    return analyze(parse(project.read_source(path)), project=project)


def words(job):
    return [word.text for word in job.calls[-1].words]


def test_it_remembers_what_was_read_missed_and_listed(tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/7b.sh").write_text("A=1\n")
    (tmp_path / "env.sh").write_text("B=2\n")
    (tmp_path / "run.sh").write_text('source env.sh\nsource gone.sh\nsource "conf/$1.sh"\n')
    project = Project()
    job_of(project, tmp_path / "run.sh")
    assert {tmp_path / name for name in ("run.sh", "env.sh", "gone.sh", "conf/7b.sh")} <= (
        project.consulted
    )
    assert project.listed == {tmp_path / "conf"}


def test_a_link_and_its_target_are_both_remembered(tmp_path):
    (tmp_path / "real.sh").write_text("B=2\n")
    (tmp_path / "env.sh").symlink_to("real.sh")
    (tmp_path / "run.sh").write_text("source env.sh\n")
    project = Project()
    job_of(project, tmp_path / "run.sh")
    assert {tmp_path / "env.sh", tmp_path / "real.sh"} <= project.consulted


def test_unsaved_text_stands_in_for_the_disk(tmp_path):
    (tmp_path / "env.sh").write_text("A=saved\n")
    (tmp_path / "link.sh").symlink_to("env.sh")
    unsaved = {
        tmp_path / "run.sh": "source link.sh\nsource new.sh\ntrain $A $B\n",
        tmp_path / "env.sh": "A=edited\n",
        tmp_path / "new.sh": "B=new\n",
    }
    assert words(job_of(Project(unsaved), tmp_path / "run.sh")) == ["train", "edited", "new"]
    assert sorted(os.listdir(tmp_path)) == ["env.sh", "link.sh"]


def test_unsaved_files_are_listed_and_read(tmp_path):
    path = tmp_path / "conf/new.json"
    project = Project({path: "{}"})
    assert list(project.glob(tmp_path, "*/*.json")) == [path]
    assert (project.read_bytes(path, 1), project.read_bytes(path, 9)) == (b"{", b"{}")


@pytest.mark.parametrize(
    "pattern", ["*.sh", "*/a.sh", ".*", "d/../*.sh", "d*/*", "[[]x].sh", "no/*", "{}/d/*"]
)
def test_glob_agrees_with_the_standard_library(tmp_path, pattern):
    (tmp_path / "d").mkdir()
    (tmp_path / "folder.sh").mkdir()
    for name in ("a.sh", "b.sh", ".c.sh", "[x].sh", "d/a.sh", "d/.b"):
        (tmp_path / name).touch()
    pattern = pattern.format(tmp_path)
    expected = sorted(filter(os.path.isfile, glob.glob(os.path.join(tmp_path, pattern))))
    assert list(map(str, Project().glob(tmp_path, pattern))) == expected


@pytest.mark.parametrize("name", ["gone", "pipe", "folder", "nul\0", "long" * 100])
def test_only_regular_files_are_read(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    project, path = Project({tmp_path / "other": "text"}), tmp_path / name
    assert not project.is_file(path)
    assert project.read_bytes(path, 10) is None and project.script(path) is None
    assert path in project.consulted


def test_a_pattern_may_have_any_number_of_parts(tmp_path):
    assert list(Project().glob(tmp_path, "a/" * 3000 + "*")) == []
