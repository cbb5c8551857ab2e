"""Calls, their variants and traces, inputs, and the scripts that are followed."""

from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import read_source


def job_of(text, **known):
    return analyze(parse_text(text), **known)


def run_of(job):
    (call,) = [call for call in job.calls if call.name == "run"]
    return call


def shown(text):
    return {" ".join(v.argv[1:]): v.conditions for v in run_of(job_of(text)).variants()}


def test_tests_of_one_input_correlate():
    text = 'A=0 B=0; [ "$1" = x ] && A=1; case $1 in x) B=1;; y) B=2;; esac; run $A $B'
    assert shown(text) == {
        "1 1": ('$1 is "x"',),
        "0 2": ('$1 is "y"',),
        "0 0": ('$1 is not "x"', '$1 is not "y"'),
    }


def test_numeric_tests_correlate():
    text = "A=0 B=0; (($1 > 8)) && A=1; (($1 > 4)) && B=1; run $A $B"
    assert set(shown(text)) == {"1 1", "0 1", "0 0"}


def test_a_default_applies_unless_a_branch_depends_on_it():
    assert shown("run ${TP:-2} $HOME $(date)") == {"2 $HOME $(date)": ()}
    text = 'M=${M:-a}; F=0; [ "$M" = b ] && F=1; run $M $F'
    assert set(shown(text)) == {"a 0", "b 1", "$M 0"}


def test_a_contradictory_guard_has_no_variants():
    assert shown('[ "$1" = a ] || exit; if [ "$1" = b ]; then run; fi') == {}


def test_every_alternative_of_many_branches_appears():
    text = "A=\n" + "".join(f'if [ -n "$V{i}" ]; then A="$A --f{i}"; fi\n' for i in range(200))
    variants = run_of(job_of(text + "run $A")).variants()
    assert len(variants) < 50
    for flag in (f"--f{i}" for i in range(200)):
        assert {flag in variant.argv for variant in variants} == {True, False}


def test_every_row_of_a_long_table_appears():
    arms = "".join(f"m{i}) N={i};;\n" for i in range(60))
    assert set(shown(f"case $1 in {arms} *) exit;; esac; run $N")) == set(map(str, range(60)))


def test_words_keep_their_place_through_strings_and_eval():
    job = job_of('TP=4\nO="--a \\\n --tp $TP"\nC="run $O"\neval $C')
    call = run_of(job)
    *_, flag, value = call.words
    assert (flag.span.text, flag.span.line, value.span.line) == ("--tp", 3, 1)
    assert [read.name for read in value.via] == ["TP", "O", "C"]
    assert (call.parent.name, call.span.line) == ("eval", 4)


def test_environment_and_context():
    call = run_of(job_of("set -e; export A=1; B=2; cd out; C=3 run 2>&1 | tee log &"))
    (variant,) = call.variants()
    assert variant.environment == {"A": "1", "C": "3"}
    assert call.context.background and call.context.piped and call.option("errexit").value == "yes"


def test_calls_that_cannot_run_are_kept_apart():
    job = job_of("F=no; if [ $F = yes ]; then a; fi; f() { b; }; exit; c")
    assert {call.name for call in job.dead_calls} == {"a", "b", "c"}


def test_inputs():
    job = job_of('MODE=$1; N=${GPUS:-8}; case $MODE in a) ;; --p*) ;; esac; : "${KEY:?}"')
    mode, gpus, key = job.inputs
    assert (mode.stored_in, mode.tested_against, mode.patterns) == ("MODE", ["a"], ["--p*"])
    assert (gpus.stored_in, gpus.default[0].text, key.required) == ("N", "8", True)


def test_reads_know_the_writes_that_reach_them():
    (read,) = job_of("X=0\nX=1\nif a; then\nX=2\nfi; run $X").reads_of("X")
    assert {write.span.line for write in read.writes.values()} == {2, 4}


def test_directives():
    early, late = job_of('#!/bin/bash\n#SBATCH -J "a b" # name\nrun\n#SBATCH -N 2').directives
    assert (early.words, early.effective, late.effective) == (("-J", "a b"), True, False)


def test_sourced_and_started_scripts_are_followed(tmp_path):
    (tmp_path / "conf.sh").write_text("export TP=2\nsource conf.sh\n")
    (tmp_path / "rank.sh").write_text("run $TP $1\n")
    main = tmp_path / "main.sh"
    main.write_text(
        'D=$(cd "$(dirname "$0")" && pwd)\nsource $D/conf.sh\nsource missing.sh\n'
        'mpirun -np 2 bash -c "./rank.sh $((TP * 2))"\n'
    )
    job = analyze(parse(read_source(main)))
    call = run_of(job)
    assert call.variants()[0].argv == ("run", "2", "4")
    assert [parent.name for parent in call.ancestors()] == ["./rank.sh", "mpirun"]
    assert [(ref.path is not None, ref.script is not None) for ref in job.references] == [
        (True, True),
        (True, False),
        (False, False),
        (True, True),
    ]
    assert all(shape.constants is None for shape in job.facts.reads.values())


def test_runaway_work_ends_with_no_claims():
    text = "".join(f"f{i}() {{ {f'f{i + 1}; ' * 40}}}\n" for i in range(3))
    job = job_of(f"X=1\n{text}f0; run $X")
    assert not job.complete and not job.facts.reads
    assert job.stopped_at.text == job.facts.stopped_at.text == "f0"


def test_calls_that_multiply_are_summarized_and_the_rest_is_followed():
    text = "".join(f"f{i}() {{ f{i + 1}; f{i + 1}; }}\n" for i in range(20))
    job = job_of(f"X=1; Y=1; f20() {{ Y=2; }}\n{text}f0; run $X $Y")
    assert not job.complete and not job.stopped_at
    assert job.calls[-1].name == "run"
    x, y = (job.facts.read(job.reads_of(name)[-1].node).constants for name in "XY")
    assert x == {"1"} and (y is None or "2" in y)


def test_the_length_of_a_printed_list_is_unknown():
    job = analyze(parse_text('A=($(cat hosts)); train "${#A[@]}"'))
    assert job.calls[-1].words[1].text is None
