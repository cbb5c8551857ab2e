"""The analysis predicts what bash passes, and its facts hold for what bash expands."""

import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.syntax import nodes
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

SHOW = "#!/bin/sh\nfor word; do printf '%s\\037' \"$word\"; done; printf '\\036'\n"
ARGUMENTS = [[], ["a"], ["b", "3"], ["--lr", "2", "x y"], ["", "7", "c"]]

# Each is predicted exactly. A word of the form "$X" or "${...}" also has its facts checked.
SCRIPTS = [
    'A="x  y"; show $A "$A" p${A}q ""$B "$B" \'$A\'',
    'O="--a 1"; [ "$1" = a ] && O="$O --b"; if [ -n "$2" ]; then O="--c $O"; fi; show $O "$O"',
    'case $1 in a|b) M=1 ;;& b) N=2 ;& --*) K=3 ;; *) K=4 ;; esac; show "$M" "$N" "$K"',
    'if [ $1 != b ] 2>/dev/null; then X=1; else X=2; fi; [ -n $1 ] && Y=1; show "$X" "$Y"',
    'X=${1:-8} Y=${2-d}; : ${Z:=4}; show "$X" "$Y" "$Z" ${1:+--in "$1 z"} "${Q:-a b}" ${Q:-a b}',
    'N=${2:-4}; M=$((N * 2 - 20)); ((M++)); let K=M/3 "J = N + 1"; show "$M" "$K" "$J" $((-7/2))',
    'S=010; E="1+2"; show $((S + 1)) $((10#$S)) $((E * 2)) $((2 ** 10)) $((S > 1 ? 5 : 6))',
    'P=/a/b.c/d.e; show "${P%.*}" "${P%%.*}" "${P##*/}" "${P//./_}" "${P:2:3}" "${#P}" "${P^^}"',
    'A=(a "b c" $U); A+=(d); A[1]=e; A+=z; show "${A[@]}" "${#A[@]}" "${A[-1]}" "${A[*]}" "$A"',
    'A=("" x); C=(" y" "z "); show p${A[*]}q p${C[@]}q "r${A[@]}"',
    'A=(x); [ "$1" = a ] && A+=(y z); A+=(w); show "${A[1]}" "${A[@]:1:2}" "${#A[@]}"',
    'declare -A T=([a]=1 [b]=2); T[c]=3; show "${T[${1:-c}]}" "${T[q]:-9}" "${#T[@]}"',
    'f() { local X=2 Y; g "$@"; }; g() { show "$X" "$1" "$#"; Z=5; }; X=1; f q "$1"; g; show "$Z"',
    'f() { [ "$1" = a ] && local X=2; X=3; }; X=1; f "$1"; show "$X"',
    'f() { [ "$1" = a ] && return 1; R=2; }; R=1; if f "$1"; then show "$R"; else show no "$R"; fi',
    'f() { if [ "$1" = a ]; then echo one; else echo "t wo"; fi; }; X=$(f "$1"); show "$X" $X',
    'X=1; (X=2); echo | X=3; X=4 true; X=5 show "$X"; { X=6; }; show "$X"',
    'for i in 1 2 3; do [ $i = 2 ] && continue; L="$L$i"; done; show "$L" "$i"',
    'for i in a b; do for j in 1 2; do [ $i = "$1" ] && break 2; N=$i$j; done; done; show "$N"',
    'n=0; while [ $n -lt 3 ]; do n=$((n + 1)); show "$n"; done',
    'for ((i=0;i<2;i++)); do show "$i"; done',
    'L=1; while [ $# -gt 0 ]; do case $1 in --lr) L=$2; shift 2;; *) shift;; esac; done; show "$L"',
    'show "$1" "$#" "$*" "x$@y" "${@:2}"; shift; show "$1" "$@"; set -- p "$@"; show "$2"',
    'N="w s"; C="V=1 show \'$N\' \\"a  b\\" $N \\$N"; eval $C; eval "$C"; eval "X=3"; show "$X"',
    'C=show; [ "$1" = a ] && C="show z"; $C 1; R=; $R show 2; O="\'a b\'"; show $O',
    'export V=1; W=2; bash -c \'show "$V" "$W" "$1"\' name "$1"',
    'X=1; unset X; Y=; show "${X-u}" "${Y-u}" "${Y+s}"; [[ -v Y && ! -v X ]] && show set',
    'IFS=, read -r A B <<< "1,2"; L="x y,z"; IFS=,; show $L "$A" "$B"',
    'N=2; read -r -d "" C <<EOF\n  a \\\n  --n $N\n  b \nEOF\nshow "$C" $C',
    'N=2; C=$(cat <<EOF\n a $N\n\nEOF\n); IFS= read -rd "" D <<"E"\n $N\nE\nshow "$C" "$D"',
    'D=$(dirname /a/b/c); B=$(basename /a/b.sh .sh); show "$D" "$B" $(seq 2 4) $(expr 2 + 3 \\* 4)',
    'k=X; X=1; declare $k=2; export "Y=3"; show "$X" "$Y" "${!k}"',
    'declare -i N=2; N+=3; N=N*2; show "$N" {a,b}{1..2}',
    '[[ $1 == --* || $2 -gt 5 ]] && X=1 || X=2; [ "$1" = b ] && exit; show "$X"',
    'while true; do X=1; break; done; until [ "$Y" ]; do Y=2; done; show "$X" "$Y"',
]
# Only their facts are checked.
BEYOND_PREDICTION = [
    'n=0; for i in $(seq 1 40); do n=$((n - i)); s="$s,"; show "$n" "$s" "$i" "$p"; p=$i; done',
    'f() { X=$1; [ "$1" -gt 0 ] && f $(($1 - 1)); show "$X"; }; f 2; show "$X"',
    "X=1; trap 'X=hit' USR1; X=2; kill -USR1 $$; show \"$X\"",
    'X=1; declare -n R=X; R=two; show "$X"; Y=1; printf -v Y %s z; show "$Y"',
    'X=1; echo X=z > f; source ./f; show "$X"; Y=1; eval "$(echo Y=z | cat)"; show "$Y"',
    'a() { X=2; }; b() { X=3; }; X=1; ${1:-b} 2>/dev/null; show "$X"',
    'X=1; echo "a b" | { read X Y; show "$X"; }; read X <<< ""; show "$X"',
    'A=(1 2 3); unset "A[0]"; A[7]=x; show "${A[0]}" "${A[1]}" "${#A[@]}"',
    'f() { show "$1" "$2"; }; f $1 z; E=; f $E y; f "$@"',
    'declare -u U; U=abc; show "$U"; X=1; shopt -s lastpipe; echo 5 | read X; show "$X"',
    'X=$(wc -l < none); Y=$(date +%m); Z=$(cd none && pwd); show "$X" "$Y" "$Z"',
    'while getopts a: o; do V=$OPTARG; done 2>/dev/null; shift $((OPTIND - 1)); show "$1" "$V"',
]


@pytest.fixture
def bash(tmp_path):
    (tmp_path / "show").write_text(SHOW)
    (tmp_path / "show").chmod(0o755)

    def run(text, args):
        done = subprocess.run(
            ["bash", "-c", text, "script", *args],
            env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=20,
        )
        return [call.split("\x1f")[:-1] for call in done.stdout.split("\x1e")[:-1]]

    return run


@pytest.mark.parametrize("text", SCRIPTS)
def test_known_inputs_give_the_words_that_bash_passes(text, bash):
    script = parse_text("unset B K L M N Q U Y Z\n" + text)
    for args in ARGUMENTS:
        job = analyze(script, args=args, env={"W": ""})
        predicted = [
            list(variant.argv[1:])
            for call in job.calls
            for variant in call.variants()
            if variant.argv[:1] == ("show",)
        ]
        assert predicted == bash(text, args), args


@pytest.mark.parametrize("text", SCRIPTS + BEYOND_PREDICTION)
def test_facts_hold_for_what_bash_expands(text, bash):
    script = parse_text(text)
    facts = analyze(script).facts
    probes = [
        word.parts[0].parts[0]
        for node in walk(script)
        if isinstance(node, nodes.Simple) and command_name(node) == "show"
        for word in node.words
        if isinstance(word.parts[0], nodes.DoubleQuoted)
        and [type(part) for part in word.parts[0].parts] == [nodes.Param]
        and len(word.parts) == 1
        and ("@" not in word.span.text or "#" in word.span.text)
    ]
    probes.sort(key=lambda probe: probe.span.start)
    marked = text
    for number, probe in reversed(list(enumerate(probes))):
        marked = f"{marked[: probe.span.start]}probe{number}:{marked[probe.span.start :]}"
    for args in ARGUMENTS:
        for word in (word for call in bash(marked, args) for word in call):
            label, _, value = word.partition(":")
            if label.startswith("probe"):
                probe = probes[int(label[5:])]
                assert allows(facts.result(probe), value, args), (probe.span.text, value, args)


def allows(shape, value, args):
    own_text_only = not (shape.from_outside or shape.from_output or shape.written is None)
    return all(
        [
            shape.constants is None or value in shape.constants,
            value or shape.may_be_empty,
            not shape.integer or str(int(value)) == value,
            not shape.non_negative or int(value) >= 0,
            not own_text_only or set(value) <= shape.written,
            shape.argument is None or value == (args + [""] * 9)[shape.argument - 1],
        ]
    )
