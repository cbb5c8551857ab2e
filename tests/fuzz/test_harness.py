"""The fuzzer reaches the readers and fold, and sees the crashes that the product hides."""

import random

import pytest

from tests.fuzz import commands, mutations, seeds
from tests.fuzz.trees import pack, unpack
from transpile.driver.fold import drafts
from transpile.project.python import modules, reader


@pytest.mark.parametrize(
    ("project", "rule"),
    [
        ("argparse", "bad-option-value"),
        ("dataclass", "unknown-recipe-key"),
        ("hydra", "hydra-unknown-key"),
        ("hydra_structured", "hydra-unknown-key"),
        ("installed", "unknown-option"),
        ("introspection", "bad-option-value"),
        ("settings", "too-few-hosts"),
    ],
)
def test_a_seed_has_a_fault_that_only_its_files_show(project, rule):
    assert rule in commands.exercise_project(seeds.PROJECTS[project])


def test_a_decorator_may_call_the_function_that_it_decorates():
    program = b"@register(main())\ndef main():\n    pass\nmain()\n"
    tree = b"==> job.sh <==\npython train.py --a 1\n==> train.py <==\n" + program
    assert "unknown-option" not in commands.exercise_project(tree)


@pytest.mark.parametrize("target", ["python", "shell"])
def test_a_seed_is_folded(target):
    (launcher,) = commands.exercise_family(seeds.families()[0], target)
    assert len(launcher.recipes) == 3


@pytest.mark.parametrize(
    ("inputs", "mutate", "exercise"),
    [
        (seeds.PROJECTS.values(), mutations.mutate_project, commands.exercise_project),
        (seeds.families()[::16], mutations.mutate_family, commands.exercise_family),
    ],
    ids=["project", "fold"],
)
def test_mutants_survive(inputs, mutate, exercise):
    chance = random.Random(0)
    mutants = [mutate(data, chance, bytes.swapcase) for data in inputs]
    assert set(mutants) - set(inputs)
    for data in mutants:
        exercise(data)


def raising(error):
    def broken(*_, **__):
        raise error

    return broken


@pytest.mark.parametrize(
    ("module", "name", "error"),
    [(modules, "_parse_code", KeyError), (reader._Reader, "evaluate", RecursionError)],
)
def test_a_crash_in_a_reader_comes_out(monkeypatch, module, name, error):
    monkeypatch.setattr(module, name, raising(error))
    with pytest.raises(error):
        commands.exercise_project(seeds.PROJECTS["argparse"])


def test_a_crash_in_fold_comes_out(monkeypatch):
    monkeypatch.setattr(drafts, "fold_family", raising(KeyError))
    with pytest.raises(KeyError):
        commands.exercise_family(seeds.families()[0])


def test_no_name_leads_out_of_the_tree():
    assert list(unpack(pack({"a/b.py": b"", "../c": b"", "/d": b"", "e/../f": b""}))) == ["a/b.py"]
