"""The matcher refuses what argparse refuses, and gives each option the same values."""

import argparse
import itertools

import pytest

from transpile.model.files.arguments import match_arguments, value_counts
from transpile.model.ir.values import Field, Text
from transpile.project.python.interface import DeclaredOption, Interface

OPTIONS = {
    ("-n", "--number"): 1,
    ("--name",): "?",
    ("--sizes",): "+",
    ("--size",): 2,
    ("-tp",): 1,
    ("--quiet",): 0,
}
WORDS = (
    "--number --num=3 --n -n4 --name --size --sizes -tp -tp=2 --quiet --quiet=1 --no -1 x".split()
)


def matched(words, interface):
    return match_arguments([Field((Text(word),)) for word in words], interface)


def is_accepted(argument):
    if argument.declaration is None:
        return False
    fewest, most = value_counts(argument.declaration)
    return fewest <= len(argument.values) <= most


def test_agrees_with_argparse():
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS, add_help=False)
    parser.error = lambda message: pytest.fail(message)
    for names, nargs in OPTIONS.items():
        details = {"nargs": nargs} if nargs else {"action": "store_true"}
        parser.add_argument(*names, dest=names[-1], **details)
    interface = Interface(tuple(DeclaredOption(names, nargs=n) for names, n in OPTIONS.items()))
    for words in itertools.product([*WORDS, "- a"], repeat=3):
        given = matched(words, interface).given
        try:
            expected = vars(parser.parse_args(words))
        except pytest.fail.Exception:
            assert not all(map(is_accepted, given)), words
            continue
        assert all(map(is_accepted, given)), words
        found = {one.declaration.spellings[-1]: [str(v) for v in one.values] for one in given}
        assert found == {name: as_list(value) for name, value in expected.items()}, words


def as_list(value):
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


def names(arguments):
    return [one.declaration and one.declaration.spellings[0] for one in arguments.given]


def test_positionals_leave_enough_for_later_ones():
    interface = Interface(
        (DeclaredOption(("inputs",), nargs="+"), DeclaredOption(("out",), nargs=1))
    )
    assert names(matched(["a", "b", "--", "-c"], interface)) == ["inputs", "inputs", "out"]


def test_a_subcommand_has_its_own_options():
    train = Interface((DeclaredOption(("--steps",), nargs=1),))
    interface = Interface((DeclaredOption(("--seed",), nargs=1),), subcommands={"train": train})
    words = ["--seed", "1", "train", "--steps", "2", "--seed", "3"]
    assert names(matched(words, interface)) == ["--seed", "--steps", None]


def test_a_remainder_takes_flags_too():
    interface = Interface(
        (DeclaredOption(("script",), nargs=1), DeclaredOption(("rest",), nargs="..."))
    )
    assert names(matched(["run.py", "--anything"], interface)) == ["script"]


def test_a_file_of_arguments_leaves_the_end_open():
    assert matched(["@options.txt"], Interface((), file_prefixes="@")).open_ended
