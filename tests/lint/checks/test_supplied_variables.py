"""What a caller, CI or an option parser supplies is not taken for forgotten."""

import pytest

from transpile import api

READS_CORPUS = "RATE=1\nSEED=2\npython3 fit.py --rate $RATE --seed $SEED --data $CORPUS\n"


def reports(script, rule):
    (linted,) = api.lint(script, select=[rule])
    return linted.reports


@pytest.mark.parametrize(
    ("folder", "heading", "readers", "severity"),
    [
        ("jobs", "", 2, "warning"),
        ("jobs", "", 3, "hint"),
        ("jobs", "#export CORPUS=/data\n", 0, "hint"),
        ("jobs", "# CORPUS=/data\n", 0, "warning"),
        ("ci_tests", "", 0, "hint"),
    ],
)
def test_signs_of_an_input(tmp_path, folder, heading, readers, severity):
    (tmp_path / ".git").mkdir()
    (tmp_path / folder).mkdir()
    for number in range(readers):
        (tmp_path / f"other{number}.sh").write_text("ls ${CORPUS}\n")
    (script := tmp_path / folder / "fit.sh").write_text(heading + READS_CORPUS)
    assert [one.severity for one in reports(script, "undefined-variable")] == [severity]


def test_a_sourced_parser_fills_in_a_blank(tmp_path):
    (tmp_path / "parse_options.sh").write_text('name=${1#--}\neval $name=\\"$2\\"\n')
    (script := tmp_path / "run.sh").write_text("n=\n. ./parse_options.sh\npython3 fit.py --n $n\n")
    assert not reports(script, "option-value-vanishes")


def test_each_config_has_its_own_overrides():
    assert not reports(b"python3 fit.py a.yml lr=1 b.yml lr=2", "duplicate-flag")
    assert reports(b"python3 fit.py a.yml lr=1 seed=0 lr=2", "duplicate-flag")


@pytest.mark.parametrize(
    ("rule", "script", "words"),
    [
        ("malformed-test", "[-f a ] && exit", "`[-f` lacks a blank after `[`"),
        ("bashism-under-sh", "#!/bin/sh\nsource a", "uses `source`"),
        ("undefined-variable", "LR=1\npython3 fit.py $lr", "but the script sets LR"),
    ],
)
def test_message_names_the_fault(rule, script, words):
    (report,) = reports(script.encode(), rule)
    assert words in report.message
