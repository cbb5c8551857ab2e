"""Each construct behaves as it does in real bash, for several inputs."""

# ruff: noqa: E501

import pytest

NATIVE = {
    "splitting": 'a="x  y"; e=; train $a "$a" $e "$e" p${e}q --k=$a $EXTRA "$EXTRA" $2 $@ "$@" "$*"',
    "defaults": 'E=; train "${E:-a}" "${E-b}" "${E+c}" ${GIVEN:+--g "$GIVEN"} "${GIVEN-d}" ${N:=5} $N',
    "nested defaults": 'r="${A:=${B:=${GIVEN:-z}}}"; train "$r" "$A" "$B"',
    "required": 'train before; train "${GIVEN:?is needed}"; train after',
    "trims": "p=/a/b.c/d.e.f; train ${p%.*} ${p%%.*} ${p##*/} ${p#*/} ${p/b/X} ${p//./-} ${p:3:3}",
    "filtered output runs once": '[ $(tee -a log <<< a | tail -n 1) != x ] && train b; : "$(tee -a log <<< c | tail -n 1)"',
    "a copy of a row's list": """case $1 in 7B) a="--x 1 2 3 y"; n=1;; 13B) a="-z"; n=2;; esac
        b=$a; b+=" --more"; train $a; train $b $n""",
    "case changes": 'n=aBc; train ${n^^} ${n,,} ${n^} ${#n} "${n: -2}"',
    "arithmetic": "n=${GIVEN:-9}; train $((n/2)) $((-n/2)) $((-n%4)) $((n>4?1:2)) $((010+n**2))",
    "counters": 'c=0; ((c++)); ((c+=2)); let c=c*2 "d = c + 1"; train $d $((c--)); train $c',
    "exports": "X_A=1; train; export X_A; train; X_A=2; train; unset X_A; train; MASTER_PORT=9; train",
    "export order": "export X_A=1; export X_A=2 X_B=$X_A; X_C=3 X_D=$X_C train; train",
    "tests": """for v in "$1" "$2"; do
        [ $v = 7B ] && train eq; [ $v != 7B ] && train ne; [ -z $v ] && train z
        [ -n $v ] && train n; [ ! -z $v ] && train nz; [ "$v" -gt 2 ] || train small
        [ -f $v ] && train file; [ ! -d $v ] && train nodir; [ $v ] && train some
    done""",
    "double brackets": """[[ $1 == 7* && -n $2 ]] && train a; [[ $2 =~ ^([a-z]+)\\ (.*) ]] &&
        train ${BASH_REMATCH[2]}; [[ $GIVEN -ge 4 ]] && train b; [[ ! $1 || $1 != *B ]] && train c""",
    "status": "train fail; train $?; ! train; train $?; train fail || train $?; train fail && train",
    "elif with steps": """if train fail; then train a; elif x=$(train fail); then train b
        elif y=$(train); then train "$y"; else train d; fi""",
    "case": 'case $1 in 7B|8B) train a;; "") train b;& x) train c;;& *) train d;; esac',
    "loops": """for i in 1 2 3; do [ $i = 2 ] && continue; train $i; done
        for ((j=0; j<3; j++)); do train $j; done; for k in $(seq 2 3) {08..10}; do train $k; done
        n=0; while ((n<2)); do n=$((n+1)); done; until [ $n -eq 0 ]; do n=$((n-1)); done; train $n""",
    "ranges by eval": "a=08; for i in $(eval echo {$a..${GIVEN:-10}}); do train $i; done",
    "printed command": "if $(train fail >&2); then train a; fi; $(echo train b)",
    "quoted options": 'A=(--a "$2" --b "$1" --c 1); train "${A[@]}"',
    "runs of appends": 'O=""\nO+=" --a $2"\nO="$O --b 1"\nO+=" --c --d=$1"\ntrain $O $((99/2/-3))',
    "read to the end": 'read -r -d \'\' C <<EOF\n a \\\n  --b $1\nEOF\ntrain $? "$C" ${2-x}; echo "a $@ b"',
    "unused arithmetic": "N=1:4\nW=$((N*8))\necho $((N/2))\ntrain $N",
    "redirected blocks": "f() { { train; return 2; } > a; }; f; { train; } > no/b; train $?; read v < no; train $?",
    "status of a test": "[[ -z $1 ]]; train $?; ! [[ $2 ]]; train $?; declare -i n=3; n+=2; train $n",
    "local hides an export": "export X_A=1; f() { local X_A=2; train; }; f; train",
    "array from outside": 'if [ -z "$GIVEN" ]; then GIVEN=(--tp 1); fi; train ${GIVEN[@]}',
    "background pipeline reads": "cat | cat & wait",
    "loop status": "for i in ok fail; do train $i; done",
    "option loop": """while [ $# -gt 0 ]; do case $1 in 7B) size=$2; shift 2;; *) rest+=("$1"); shift;;
        esac; done; train "$size" "${rest[@]}\"""",
    "getopts": """set -- -a -b 5 x; while getopts ab: o; do train $o "$OPTARG"; done
        shift $((OPTIND-1)); train "$@\"""",
    "functions": """f() { local a=$1 b; b=${2:-d}; G=$a; train $a $b; return 4; }
        g() { train "$@"; shift; train $#; }; f 1; train $? $G; g a "b c"; v=$(f 2 3); train "$v" $G""",
    "dynamic scope": "X=1; show() { train $X; }; f() { local X=2; show; }; f; show",
    "recursion": "f() { local n=$1; [ $n -gt 0 ] || return 0; f $((n-1)); train $n; }; f 3",
    "dispatch": 'a() { train in a "$@"; }; for c in a train; do $c 1; done',
    "local export": "f() { local X_A=1; export X_A; train; }; f; train",
    "arrays": """a=(x "y z" $EXTRA); a+=(w); a[1]+=q; train "${a[@]}" ${a[@]} ${#a[@]} $a "${a[*]}"
        train "${a[@]:1:2}" "${a[-1]}" "${!a[@]}" "${a[@]/x/k}" "p${a[@]}s\"""",
    "mappings": """declare -A m=([a]=1 ["b c"]=2); m[d]=3; unset 'm[a]'
        for k in "${!m[@]}"; do train "$k" "${m[$k]}"; done; train "${m[z]:-none}" ${#m[@]}""",
    "option strings": """O="--a 1 --b $2 --c=$1"; [ "$1" ] && O="$O --a 2"; P="--x  $EXTRA --y 1"
        train $O $P; echo $O $P""",
    "repeated options": 'O="--a 1 --b 2 --a 3 --c 4"; train $O',
    "eval": """O="--n 'a b' $EXTRA"; c="X_A=1 train $O"; eval $c; eval "$c\"""",
    "eval with operators": """O="--n 'a b'"; c="mkdir d && cd d && train $O 'x $GIVEN' 2>&1 | tee log"
        eval $c; train""",
    "command in a variable": 'c="train --a 1"; $c more; X_A=1 $c',
    "pipelines": """train fail | cat; train $? ${PIPESTATUS[0]}; set -o pipefail; train fail | cat
        train $?; echo a b | cat | tr a c; printf '%s\\n' x y | while read v; do train $v; done""",
    "redirections": """train > a; train >> a 2>&1; echo hi > b; echo $2 >> b; train 2>/dev/null < b
        { train; echo x; } > c; train > no/such; train $?; exec 3> d; echo y >&3; exec > e; train""",
    "heredocs": """cat > a <<EOF\n{"n": $GIVEN, "q": "\\$x\\n"}\n  two\nEOF\ncat <<-'EOF'\n\t$a `b`\nEOF
        cat <<< "$1" | cat""",
    "read": """read a b; train "$a" "$b"; IFS=, read -ra c <<< "1,,2"; train "${c[@]}"
        printf 'p q\\nr\\n' > f; while read -r l; do train "$l"; [ "$l" = r ] && break; done < f
        mapfile -t m < <(cat f); train "${m[@]}\"""",
    "IFS": 'l="a,b c"; old=$IFS; IFS=,; train $l "$*"; IFS=$old; train $l',
    "subshells": "v=1; mkdir d; (cd d; v=2; export X_A=1; train $v; exit 5); train $? $v",
    "background": "train > a & p=$!; wait $p; train $?; train fail > b & wait $!; train $?; wait",
    "errexit": """set -e; train fail || train rescued; f() { train fail; train on; }
        if f; then train yes; fi; train fail && train no; x=$(train fail); train never""",
    "nounset": 'set -u; train "${NONE:-}"; [ "${1:-}" ] && V=1; train $V; train $3',
    "traps": """trap 'train exit $? $stage' EXIT; stage=1; set -e; train; stage=2; train fail""",
    "source": """echo 'B=$A$1; A=new; L=(p "q r"); export X_A=1; h() { train h "$@"; }' > c.sh; A=old
        . ./c.sh; train $A $B "${L[@]}"; h 1""",
    "source with many variables": """echo 'C=$A$B; G=9' > c.sh; A=1; B=x; C=3; D=4; E=5; F=6; G=7
        source ./c.sh; train $A $C $((G+1)) $D $E $F""",
    "value table": """if [ $1 = 7B ]; then L=32; H=4; elif [ $1 = 13B ]; then L=40; H=5; fi
        train --l $L --h $H""",
    "value table with exit": """case $1 in 7B) L=32; O="--a 1";; 8B) L=2; O=;; *) echo no; exit 2;; esac
        train $((L*2)) $O""",
    "binding table": """case $GIVEN in 0) export X_D=0; train --n=0-3;; 4) export X_D=1; train --n=4-7;;
        5) export X_D=2; train --n=8-11;; esac""",
    "text filters": """printf 'b s=1\\na s=2\\nb s=1\\n' > h; N=$(cat h | sort | uniq | wc -l)
        F=$(head -n 1 h | awk '{print $2}'); C=$(echo "$2" | cut -d' ' -f2); W=$(wc -l < h)
        train $N $F "$C" $W $(echo "scale=2; 1/3" | bc) $(train | wc -l) $(dirname /a/b) $(basename $2)""",
    "globs": 'touch a.x b.x; p=*.x; train $p "$p" *.x "*".x *.none {a,b}.y ~/z',
    "printing": """echo -n a; echo -e "b\\tc"; printf '%03d %s\\n' 7 "$1"; printf -v p '%s-' 1 2; echo $p""",
    "folders": "mkdir -p a/b; cd a; train; pushd b >/dev/null; train; popd >/dev/null; cd no || train",
    "missing program": "nothing-here; train $?; command -v train >/dev/null && train found",
    "shift past the end": 'A=$1; shift 4 || true; C=${1:-c}; train "$A" "$C" "$@"',
    "shift by nothing": 'shift $GIVEN; train "$@"',
    "exported arrays": "export X_A=(0 1); X_B=(2 3); export X_B; train ${X_A[@]} ${X_B[@]}",
    "local read in its own declaration": """f() { local a=$1 b=$a; train $a $b; }
        g() { local a=8; f 2; }; a=9; f 1; g; train $a""",
    "override of a sourced export": "echo 'export X_A=1' > c.sh; . ./c.sh; X_A=2; X_B=3; train",
    "python names": "lambda=1; print=2; env=3; LR=4; lr=5; os=6; train $lambda $print $env $LR $lr $os",
}
THROUGH_BASH = {
    "read inside eval text": 'O="--a\n  --b"; c="train \\"\\$O\\""; eval $c',
    "indirection": 'A=1; n=A; B=${!n}; train "$B"',
    "computed name": 'A=1; k=A; declare $k="$2"; train "$A"',
    "eval of an assignment": 'n=A; A=0; eval "$n=5"; train $A',
    "builtin through a wrapper": """r() { echo "+ $*"; "$@"; }; mkdir d; r cd d; r export X_B=1
        r train""",
    "builtin after an empty prefix": "DRY=${DRY:-}; mkdir d; $DRY cd d; $DRY export X_A=1; train",
    "eval built before a job": 'C="train x$! | cat"; true & wait; eval $C',
    "break out of two loops": "for a in 1 2; do for b in 1 2; do train $a; break 2; done; done; train $a",
}


@pytest.mark.parametrize("name", NATIVE)
def test_native_translation_behaves_as_bash(name, assert_same):
    assert_same(NATIVE[name])


@pytest.mark.parametrize("name", THROUGH_BASH)
def test_last_resort_warns_and_behaves_as_bash(name, assert_same):
    assert_same(THROUGH_BASH[name], native=False)
