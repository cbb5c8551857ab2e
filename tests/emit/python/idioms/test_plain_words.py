"""Wildcards, ranges and `eval` get their short forms where those give bash's arguments."""

import pytest

FILES = "touch h.2 h.1 'h.a b'\n"
REMOTE = """C="train -np $GIVEN $EXTRA bash -c '  cd $V && \\
  run --x=$2' 2>&1 | tee log-$GIVEN.txt"; eval $C"""
FORMULA = """train "$(awk 'BEGIN{printf "%.3f\\n", '$GIVEN'*1000/'$V'}')" """
# A script, and what its launcher says.
CASES = [
    (FILES + "for f in h.* no*; do train $f; done", 'matching("h.*")'),
    (FILES + "for f in h.* no*; do train $f; done", "words(f)"),
    (FILES + "shopt -s nullglob; train h.[12] no*", 'matching("h.[12]")'),
    (FILES + "train h.[^1] h.[2-1]", 'paths("h.[^1]")'),
    ("A=3; B=1; train $(eval echo {$A..$B}) $(eval echo {0..$B})", "inclusive_range(A, B)"),
    ("A=3; train $(eval echo {01..$A})", "brace_sequence("),
    ("train $(seq -f %05g 0 2) $(seq -f %02g 3)", ":05"),
    ("sleep 0s; train", "pause(0)"),
    ('V="7"; C="train --a $V --b 1"; eval $C', "run(c)"),
    ('C="time -p train --b 1"; eval $C', "reparsed("),
    ("V=$1\n" + REMOTE, "with_script("),
    ("V=$1\n" + REMOTE, 'os.path.expandvars(f"log-'),
    ('V=$(printf "a\\n\\47b c\\47")\n' + REMOTE, "with_script("),
    ("V=$(echo 'a   b'); EXTRA=$(echo '~ \"x y\"')\n" + REMOTE, "shell_text, reparsed_quotes)"),
    ("V=3; " + FORMULA, "awk_formula("),
    ("V=$(seq 2); " + FORMULA, "awk_formula("),
    ("if [ $2 != none ]; then train; fi", "len(words("),
]


@pytest.mark.parametrize(("script", "piece"), CASES)
def test_the_short_form_behaves_the_same(script, piece, convert, compare):
    code = convert(script).code
    assert piece in code.split("# Helpers")[0]
    for expected, found in compare(script, code):
        assert found == expected
