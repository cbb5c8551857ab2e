"""The clean-ups, each result run against its original under real bash."""

import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.rewrite.clean.cleanups import CLEAN_RULES
from transpile.rewrite.edits import rewrite
from transpile.syntax.parser import parse_text

BASH = "#!/bin/bash\n"
SHOW = "printf '<%s>'"


def cleaned(text):
    done = rewrite(analyze(parse_text(text)), CLEAN_RULES)
    assert done.diagnostics == ()
    assert rewrite(done.job, CLEAN_RULES).changes == ()
    return done.source.text


@pytest.fixture
def clean(tmp_path):
    """Cleans a script's body, and checks that it behaves as before for each first argument."""
    (tmp_path / "a.txt").write_text("")

    def run(text, argument):
        command = ["bash", "-c", text, "script", argument]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=20)
        return done.stdout, done.returncode

    def check(body, arguments=("", "a b", "*")):
        result = cleaned(BASH + body)
        before = [run(body, argument) for argument in arguments]
        assert any(output for output, _ in before)
        assert [run(result, argument) for argument in arguments] == before
        return result.removeprefix(BASH)

    return check


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ls\n", "#!/bin/bash\nls\n"),
        ("#SBATCH -N 2\nls\n", "#!/bin/bash\n#SBATCH -N 2\nls\n"),
        ("\n#!/bin/bash\nls\n", "#!/bin/bash\nls\n"),
        ("# Licence\n\n#!/usr/bin/env bash\nls\n", "#!/usr/bin/env bash\n# Licence\nls\n"),
        ("\n#!/bin/bash -e\nls\n", "#!/bin/bash\n\n#!/bin/bash -e\nls\n"),
        ("#!/bin/sh\nls\n", "#!/bin/sh\nls\n"),
        ("", ""),
    ],
)
def test_shebang(before, after):
    assert cleaned(before) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("`echo a`", '"$(echo a)"'),
        (r"`echo \`echo a\``", '"$(echo "$(echo a)")"'),
        (r"`echo '\$1 \\ \n'`", r"$(echo '$1 \ \n')"),
        (r'"`echo \"a  b\"`"', '"$(echo "a  b")"'),
        (r"`echo \"a\"`", r'"$(echo \"a\")"'),
        ("`(echo a)`", '"$( (echo a) )"'),
        ("a `# why` b", None),
        ("$`echo a`", None),
        ("`echo 'a\\\nb'`", None),
    ],
)
def test_backticks(clean, before, after):
    assert clean(f"{SHOW} {before}\n") == f"{SHOW} {after or before}\n"


@pytest.mark.parametrize(
    ("setup", "before", "after"),
    [
        ("A=1", "$A --n=$A $A/x", '"$A" --n="$A" "$A/x"'),
        ("A=a", "$A*", '"$A"*'),
        ("A=a", "$A$A*", '"$A$A"*'),
        ("A=", "$A x$A", '$A "x$A"'),
        ("A=$1", "$A $@ ${A:-b}", None),
        ("A='a b'", "x$A", None),
        ("A='*.txt'", "$A", None),
        ("A=$(echo a b)", "x$A", None),
        ("A=a:b; IFS=:", "$A", None),
        ("A=", "{$A,b}", None),
        ("A=a-c", "[$A].txt", None),
        ("A=", "${A:-'b'}", None),
        ("A=a; [[ $1 ]] && A='a b'", "$A", None),
    ],
)
def test_quoting(clean, setup, before, after):
    assert clean(f"{setup}\n{SHOW} {before}\n") == f"{setup}\n{SHOW} {after or before}\n"


def test_outside_value_joined_to_text_is_quoted(clean):
    assert clean(f"{SHOW} --out=$1/x\n", ["", "d"]) == f'{SHOW} --out="$1/x"\n'


def test_indentation_follows_structure(clean):
    after = """\
f() {
    for x in a \\
        b; do
        # why
        if true; then
            A=1 \\
            echo one \\
                two |
                cat
        else
            case $x in
                a)
                    echo three
                    ;;
            esac
        fi
    done
}
f
"""
    ragged = [" " * (index % 3) + line for index, line in enumerate(after.splitlines(True))]
    ragged[3] = "# why\n"
    ragged[11] = "    " + ragged[11]
    assert clean("".join(ragged)) == after


@pytest.mark.parametrize(
    "lines",
    [
        'echo "a\n     b"',
        "echo 'a\n     b'",
        "cat <<END | cat\n     a $(echo b\n      echo c)\nEND",
        "cat <<-END\n\t\ta\n\tEND",
        "echo a\\\nb",
        "echo ${x:-a\n     b}",
        "echo a\n#SBATCH -N 2",
    ],
)
def test_indentation_leaves_text_alone(clean, lines):
    assert clean(f"if true; then\n{lines}\nfi\n") == f"if true; then\n  {lines}\nfi\n"


def test_an_indented_directive_stays_without_effect():
    text = BASH + "  #SBATCH -N 2\nls\n"
    assert cleaned(text) == text


def branches(rows, subject="$1", rest=""):
    arms = "".join(f"{key})\n  {body}\n  ;;\n" for key, body in rows.items())
    return f"case {subject} in\n{arms}{rest}esac\n"


def bound(keys, extra=""):
    return {
        key: f"{extra}export HIP_VISIBLE_DEVICES={index}\n"
        f"  {SHOW} --cpunodebind={index // 2} --membind={index // 2} $HIP_VISIBLE_DEVICES"
        for index, key in enumerate(keys)
    }


KEYS = ["", "0", "1", "2", "3", "4", "01", " 1", "10", "a", "b", "c", "d", "*"]


def test_ranks_become_a_table(clean):
    result = clean(
        "# A comment takes no name: DEVICE_BY_RANK.\nrank=$1\n" + branches(bound("0123"), "$rank"),
        KEYS,
    )
    tables = "DEVICE_BY_RANK=(0 1 2 3)\nNUMA_NODE_BY_RANK=(0 0 1 1)\n"
    assert tables + "\ncase $rank in\n[0-3])\n" in result


@pytest.mark.parametrize(
    "script",
    [
        branches(bound(["3", "1", "10"])),
        branches(bound(["a", "b|c", "d"]), rest="*) echo other; exit 3 ;;\n"),
        branches(bound("012", "shift\n  ")),
        "r=$1\n" + branches(bound("012", "r=2\n  "), "$r"),
        "r=$1\nf() { r=2; }\n" + branches(bound("012", "f\n  "), "$r"),
        "DEVICES=x numa_node=y\n" + branches(bound("012")) + "echo $DEVICES $numa_node\n",
        "set -a\n" + branches(bound("012")) + "env | grep -ci numa\n",
        "".join(
            f'{"el" * (key != "a")}if [ "$1" = {key} ]; then\n  {body}\n'
            for key, body in bound("abc").items()
        )
        + "else\n  exit 4\nfi\n",
    ],
)
def test_folded_branches_behave_alike(clean, script):
    assert clean(script, KEYS).count("--membind") == 1


def test_comments_of_folded_branches_stay(clean):
    rows = {key: f"{body} # socket {key}" for key, body in bound("012").items()}
    result = clean(branches(rows), KEYS)
    assert result.count("--membind") == 1
    assert all(f"# socket {key}" in result for key in rows)


@pytest.mark.parametrize(
    "script",
    [
        BASH + branches({key: f"LAYERS={key}0" for key in "123"}),
        BASH + "false\n" + branches(bound("012", "echo $?\n  ")),
        BASH + "shopt -s nocasematch\n" + branches(bound("abc")),
        BASH + "if [ $1 = 0 ]; then t 0\nelif [ $1 = 1 ]; then t 1\nelif [ $1 = 2 ]; then t 2\nfi",
        "#!/bin/sh\n" + branches(bound("012")),
    ],
)
def test_branches_that_stay(script):
    assert "=(" not in cleaned(script)


@pytest.mark.parametrize("line", ['cp "$0" logs/', "sed -n 2,3p ${BASH_SOURCE[0]}", "cat < $0"])
def test_a_script_that_reads_itself_stays(line):
    text = f"{line}\necho `date`\n"
    assert cleaned(text) == text
