"""Nesting, scopes, mentions and shell options, as the index of a script gives them."""

import pytest

from transpile.model.index.places import path_to, statement_at
from transpile.model.index.script_index import ScriptIndex
from transpile.model.interpret.analysis import analyze
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.source import Source


def indexed(text, name="job.sh"):
    return ScriptIndex(parse_text(text, name))


def test_a_job_has_one_index_for_each_of_its_scripts(tmp_path):
    (tmp_path / "lib.sh").write_text("greet() { echo $NAME; }\n")
    job = analyze(parse(Source("job.sh", "NAME=a\nsource lib.sh\ngreet\n", tmp_path / "job.sh")))
    (reference,) = job.references
    assert job.index is job.index_of(job.script)
    assert job.index_of(reference.script) is job.index_of(reference.script)
    assert list(job.index_of(reference.script).functions) == ["greet"]
    assert "NAME" in job.libraries.of_step(job.index.named("greet")[0]).names


def test_nodes_come_once_and_in_order():
    index = indexed("echo ${a[$i]} $(echo $b)")
    assert [one.name for one in index.nodes_of(n.Param)] == ["a", "i", "b"]
    assert len(index.of("i")) == 1
    assert list(index.ancestors(index.expansions_of("b")[0]))[-1] is index.script


def test_embedded_code_has_mentions_but_is_not_the_files_own():
    index = indexed("x=1\ntrap 'rm $x' EXIT\n")
    (trap,), (removal,) = index.named("trap"), index.named("rm")
    assert [one.writes for one in index.of("x")] == [True, False]
    assert index.expansions_of("x") == []
    assert index.is_own(trap) and not index.is_own(removal)
    assert index.place_of(removal) == trap.span
    assert index.scopes[removal] is index.trap_handlers[0]
    assert index.repeats(removal) and not index.repeats(trap)


@pytest.mark.parametrize(
    ("text", "writes"),
    [
        ("x=1", [True]),
        ("x+=1", [False, True]),
        ("x=1 env", []),
        (": ${x:=1}", [False, True]),
        ("(( x = 1 ))", [True]),
        ("let 'x = 1'", [True]),
        ("read -r -p y x", [True]),
        ("printf -v x %s a", [True]),
        ('unset "x[$i]"', [True]),
        ("unset -f x", []),
        ("export x", [False]),
        ("[[ -v x || x -gt 1 ]]", [False, False]),
        ("echo x xx=$xx # $x", []),
    ],
)
def test_reads_and_writes(text, writes):
    assert [one.writes for one in indexed(text).of("x")] == writes


def test_callees_follow_calls_and_a_computed_name_may_be_any():
    index = indexed("a() { b; }\nb() { :; }\nc() { :; }\na\n$chosen\n")
    called = [{one.name for one in index.callees(call)} for call in index.named("a", None)]
    assert called == [{"a", "b"}, {"a", "b", "c"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b; a", False),
        ("a; b", True),
        ("while :; do b; a; done", True),
        ("while :; do b; done; a", False),
        ("f() { b; }; a", True),
    ],
)
def test_order_of_running(text, expected):
    index = indexed(text)
    assert index.may_run_after(*index.named("b", "a")) is expected


def test_options_come_from_the_shebang_and_from_commands_but_not_from_comments():
    index = indexed("#!/bin/bash -e\n# set -u\nset -o pipefail +x\nshopt -s nullglob\n")
    assert index.options == {"errexit", "pipefail", "nullglob"}


def test_only_the_code_takes_a_name():
    job = analyze(parse_text("# log\necho 'see out' $tmp $log_dir"))
    assert [job.unused_name(one) for one in ("log", "out", "tmp")] == ["log", "out_2", "tmp_2"]


def test_tables_are_branches_on_one_variable():
    index = indexed(
        'case $r in [01]) a;; 2) b;; esac\nif [ "$r" = x ]; then a; elif [ $s = y ]; then b; fi\n'
    )
    (table,) = index.tables.values()
    assert [row.keys for row in table.rows] == [("0", "1"), ("2",)]


def test_places_lead_to_the_statement_that_begins_a_line():
    index = indexed("if a; then\n  b; c $(\nd $x)\nfi\n")
    (read,) = index.expansions_of("x")
    assert path_to(index.script, read.span)[-1] is read
    assert statement_at(index.script, read.span) is index.nodes_of(n.If)[0]
    assert statement_at(index.script, index.named("b")[0].span) is index.named("b")[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ls", True),
        ("#!/usr/bin/env bash\nls", True),
        ("#!/bin/sh\nls", False),
        ("#!/bin/bash\n# sh job.sh 8\nls", False),
        ('#!/bin/bash\necho "usage: sh $0"', False),
        ("#!/bin/bash\n# bash job.sh, or sh other.sh\nls", True),
        ("#!/bin/bash\n# sh job.sh 8\na=(1)", True),
    ],
)
def test_arrays_need_bash(text, expected):
    assert indexed(text).has_arrays is expected
