"""Which pairs of scripts are the same job. Where it can, bash says what is right."""

import json
import subprocess

import pytest

from transpile import api
from transpile.model.interpret import analysis

LAYERS = "case $1 in a) N=1 ;; b) N=2 ;; *) exit 1 ;; esac\npython t.py --n $N"
MANY = "".join(f'[ "$V{n}" = y ] && O="$O --o{n} 1"\n' for n in range(20))

SPELLINGS = {
    "names": ("A=1; python t.py --a $A", "# one\nRENAMED=1\npython t.py --a ${RENAMED}"),
    "equals": ("python t.py --a=1 --b x", "python t.py --b=x --a 1"),
    "string and array": ('O="--a 1 --b"; python t.py $O', 'O=(--b --a 1); python t.py "${O[@]}"'),
    "eval": ('C="python t.py --a 1"; eval $C', "python t.py --a 1"),
    "function": ('f() { python t.py "$@"; }; f --a 1', "python t.py --a 1"),
    "sourced": (". $(dirname $0)/lib.sh; python t.py --a $FROM_LIB", "python t.py --a 1"),
    "started": ("bash $(dirname $0)/inner.sh 1", "python t.py --a 1"),
    "bash -c": ("bash -c 'python t.py --a 1'", "python t.py --a 1"),
    "exports": ("export A=1 B=2; python t.py", "B=2; export B; A=1 python t.py"),
    "env": ("env A=1 python t.py", "A=1 python t.py"),
    "export and mkdir": ("export A=1; mkdir x; python t.py", "mkdir x; export A=1; python t.py"),
    "overrides": ("python t.py a.b=1 c.d=2", "python t.py c.d=2 a.b=1"),
    "launcher": ("torchrun --nproc_per_node=8 t.py", "torchrun --nnodes 1 --nproc-per-node 8 t.py"),
    "passed variables": ("mpirun -x A=1 -x B python t.py", "mpirun -x B -x A=1 python t.py"),
    "scheduler": ("#SBATCH -N 2\n#SBATCH -J x\nsrun t", "#SBATCH --job-name=x --nodes=2\nsrun t"),
    "arithmetic": ("N=4; python t.py --n $((N * 2))", "python t.py --n 8"),
    "default": ("python t.py --n ${N:-2}", 'if [ -z "$N" ]; then N=2; fi; python t.py --n $N'),
    "arms": (
        LAYERS,
        'if [ "$1" = b ]; then K=2; elif [ "$1" = a ]; then K=1; else exit 1; fi\n'
        "python t.py --n $K",
    ),
    "option on a branch": (
        'if [ "$1" = a ]; then O="--n 1"; else O="--n 2"; fi; python t.py $O',
        'N=1; if [ "$1" != a ]; then N=2; fi; python t.py --n=$N',
    ),
    "string and array on a branch": (
        '[ -n "$1" ] && opts="--a 1"; python t.py $opts',
        '[ -n "$1" ] && more=(--a 1); python t.py "${more[@]}"',
    ),
    "output": ("F=h; python t.py $(cat $F | wc -l)", 'G=h; python t.py `cat "$G"|wc -l`'),
    "own path": (
        "cd $(dirname $0); cp $0 out; python t.py",
        'cd "${0%/*}"; cp $0 out; python t.py',
    ),
    "messages": ("set -x; echo hello; python t.py", "python t.py"),
    "redirection": ("python t.py &> log", "python t.py 1>log 2>&1"),
    "loop": ("for n in 1 2; do python t.py $n; done", "python t.py 1; python t.py 2"),
    "many branches": (f"O=; {MANY}python t.py $O", f"O=\n# same\n{MANY}python t.py ${{O}}"),
}

# Each with what its difference is called.
DIFFERENCES = {
    "winner": ("python t.py --a 1 --a 2", "python t.py --a 2 --a 1", "--a"),
    "negation": ("python t.py --x --no-x", "python t.py --no-x --x", "order of --no-x, --x"),
    "nested keys": ("python t.py a={} a.b=1", "python t.py a.b=1 a={}", "order of a, a.b"),
    "added key": ("python t.py +a.b=1", "python t.py a.b=1", "+a.b"),
    "positionals": ("python t.py a b", "python t.py b a", "arguments"),
    "subcommand": ("python t.py fit --v", "python t.py --v -- fit", "place of --v"),
    "forwarded": ('python t.py --a 1 "$@"', 'python t.py "$@" --a 1', "place of --a"),
    "forwarded to the launcher": (
        "torchrun --nnodes 2 $ARGS t.py",
        "torchrun $ARGS --nnodes 2 t.py",
        "place of torchrun --nnodes",
    ),
    "one word": ('python t.py --a "x y"', "python t.py --a x y", "--a"),
    "empty word": ('python t.py --a ""', "python t.py --a", "--a"),
    "spelling of a number": ("python t.py --a 0.10", "python t.py --a 0.1", "--a"),
    "dollar": ("python t.py '$X'", 'python t.py "$X"', "arguments"),
    "star": ("python t.py '*'", "python t.py *", "arguments"),
    "splitting": ('python t.py --a "$X"', "python t.py --a $X", "quoting of --a"),
    "default": ("python t.py --a ${N:-2}", "python t.py --a 2", "--a"),
    "one arm": (LAYERS, LAYERS.replace("N=2", "N=3"), "--n"),
    "swapped arms": (LAYERS, LAYERS.replace("a) N=1 ;; b)", "b) N=1 ;; a)"), "--n"),
    "last of many": (
        f"O=; {MANY}python t.py $O",
        f"O=; {MANY.replace('V19', 'W')}python t.py $O",
        "--o19",
    ),
    "guard": ("[ -f a ] && python t.py", "[ -f b ] && python t.py", "runs only if"),
    "export on a branch": (
        '[ "$1" = a ] && export A=1; python t.py',
        '[ "$1" = b ] && export A=1; python t.py',
        "A",
    ),
    "not exported": ("export A=1; python t.py", "A=1; python t.py", "A"),
    "inherited": ("PATH=/a:$PATH; python t.py", "PATH=/b:$PATH; python t.py", "PATH"),
    "unset": ("unset http_proxy; python t.py", "python t.py", "unset"),
    "late export": (
        "export A=1; ray start; python t.py",
        "ray start; export A=1; python t.py",
        "ray start: A",
    ),
    "topology": ("torchrun --nproc_per_node 8 t.py", "torchrun t.py", "processes per node"),
    "launcher": ("deepspeed t.py", "torchrun t.py", "started by"),
    "chosen launcher": (
        'L=python; [ -n "$X" ] && L="torchrun --nnodes 2"; $L t.py',
        'L=python; [ -n "$X" ] && L="torchrun --nnodes 4"; $L t.py',
        "nodes",
    ),
    "program": ("python a.py", "python b.py", "program"),
    "scheduler": ("#SBATCH -N 2\nsrun t", "#SBATCH -N 4\nsrun t", "#SBATCH --nodes"),
    "late directive": ("#SBATCH -N 2\n:\nsrun t", ":\n#SBATCH -N 2\nsrun t", "#SBATCH --nodes"),
    "folder": ("cd a; python t.py", "cd b; python t.py", "working folder"),
    "errexit": ("set -e; python t.py", "python t.py", "shell options"),
    "ignored failure": ("set -e; rm a || true; python t.py", "set -e; rm a; python t.py", "rm: f"),
    "background": ("python t.py &", "python t.py", "redirections"),
    "order": ("rm a; python t.py", "python t.py; rm a", "runs earlier"),
    "order of launches": ("python a.py; python b.py", "python b.py; python a.py", "runs earlier"),
    "twice": ("python t.py; python t.py", "python t.py", "t.py #2"),
    "module": ("module load a; python t.py", "module load b; python t.py", "module load"),
    "configuration": (
        'S=2; cat > c.json <<E\n{\n "stage": $S,\n "x": 1\n}\nE\npython t.py',
        'S=3; cat > c.json <<E\n{\n "stage": $S,\n "x": 1\n}\nE\npython t.py',
        "c.json: text stage",
    ),
    "nesting": ("cat >c <<E\na:\n  b: 1\nE", "cat >c <<E\na:\nb: 1\nE", "c: text"),
    "echo into a file": ("echo a > h; python t.py", "echo b > h; python t.py", "h"),
    "emptied file": ("> a; python t.py", "> b; python t.py", ">"),
    "output": ("F=a; python t.py $(cat $F)", "F=b; python t.py $(cat $F)", "arguments"),
    "read": ("read N < a; python t.py $N", "read N < b; python t.py $N", "read"),
    "long loop": (
        "for n in $(seq 99); do python t.py $n; done",
        "for n in $(seq 98); do python t.py $n; done",
        "loop #1",
    ),
    "who expands": (
        'srun bash -c "python t.py $SLURM_PROCID"',
        "srun bash -c 'python t.py $SLURM_PROCID'",
        "expanded beforehand",
    ),
    "within": ("srun bash -c 'rm a; rm b'", "srun bash -c 'rm a'; rm b", "runs within"),
    "trap": ("trap 'rm a' EXIT; python t.py", "trap 'rm a' TERM; python t.py", "trap"),
    "for an unread file": ("M=a; . /no/such.sh", "M=b; . /no/such.sh", "M"),
    "for an unread file too": (
        "M=a; . /no/such.sh; M=c; python t.py $M",
        "M=b; . /no/such.sh; M=c; python t.py $M",
        "M",
    ),
    "assertion": ("set -e; [ -f a ]; python t.py", "set -e; [ -f b ]; python t.py", "["),
    "group": ("{ echo a; echo b; } > f", "echo a > f; echo b > f", "f #2"),
    "exported function": (
        "f() { python t.py 1; }; export -f f; parallel f ::: a",
        "f() { python t.py 2; }; export -f f; parallel f ::: a",
        "f()",
    ),
    "chosen function": ("a() { python t.py 1; }; $1", "a() { python t.py 2; }; $1", "a()"),
    "array from an unread file": (
        '. /no/such.sh; python t.py "${A[@]}"',
        '. /no/such.sh; python t.py "${B[@]}"',
        "arguments",
    ),
    "exported, then unset": ("export A=1; unset A; python t.py", "python t.py", "unset"),
    "whose status": (
        "rm a; rm b; [ $? = 0 ] && rm c",
        "rm a; S=$?; rm b; [ $S = 0 ] && rm c",
        "if",
    ),
    "whose number": ("a & P=$!; b & kill $P", "a & b & P=$!; kill $P", "kill"),
    "two dates": ("D=$(date); python t.py $D $D", "python t.py $(date) $(date)", "arguments"),
    "read elsewhere": ("cd a; N=$(cat n); cd /; t $N", "cd b; N=$(cat n); cd /; t $N", "t"),
    "split again": ('python t.py "$@"', "python t.py $@", "quoting of $@"),
    "joined": ('python t.py "$@"', 'python t.py "$*"', "quoting of $@"),
    "in turn": ("(python a.py; python b.py) &", "python a.py & python b.py &", "redirections"),
    "another scheduler": ("#BSUB -n 1\npython t.py", "#BSUB -n 2\npython t.py", "#BSUB -n"),
    "settings": ("ARGS=(--a 1 --b 2)", "ARGS=(--a 1 --b 3)", "ARGS --b"),
    "library": ("f() { python t.py 1; }", "f() { python t.py 2; }", "f()"),
}


@pytest.fixture
def compare(tmp_path):
    def run(*texts, **inputs):
        paths = []
        for number, text in enumerate(texts):
            folder = tmp_path / f"folder{number}"
            folder.mkdir(exist_ok=True)
            (folder / "lib.sh").write_text("FROM_LIB=1\n")
            (folder / "inner.sh").write_text("python t.py --a $1\n")
            paths.append(folder / f"run{number}.sh")
            paths[-1].write_text(text + "\n")
        return api.diff(paths, **inputs)

    return run


def titles(compared):
    found = compared.as_data()["differences"]
    return [": ".join(filter(None, (one["step"], one["name"]))) for one in found]


@pytest.mark.parametrize("case", SPELLINGS)
def test_spelling_is_no_difference(compare, case):
    compared = compare(*SPELLINGS[case])
    assert titles(compared) == []
    assert compared.same is True


@pytest.mark.parametrize("case", DIFFERENCES)
def test_a_difference_is_found_and_named(compare, case):
    old, new, name = DIFFERENCES[case]
    compared = compare(old, new)
    assert compared.same is False
    assert any(name in title for title in titles(compared)), titles(compared)
    assert compare(new, old).same is False
    assert compare(old, old).same is True


@pytest.mark.parametrize("argument", ["a", "b", "c"])
def test_given_inputs_settle_the_branches_as_in_bash(compare, tmp_path, argument):
    texts = LAYERS, LAYERS.replace("N=2", "N=3")
    stub = 'python() { echo "$@"; }\n'
    printed = {
        subprocess.run(["bash", "-c", stub + text, "-", argument], capture_output=True).stdout
        for text in texts
    }
    assert compare(*texts, args=[argument]).same is (len(printed) == 1)


def test_a_value_shows_its_conditions(compare):
    (found,) = compare(LAYERS, LAYERS.replace("N=2", "N=3")).as_data()["differences"]
    assert found["values"] == [f'{{1 if $1 is "a"; {n} if $1 is "b"}}' for n in (2, 3)]


def test_an_export_is_told_once(compare):
    text = "export A={}\nray start\npython a.py\npython b.py"
    assert titles(compare(text.format(1), text.format(2))) == ["A"]


def test_an_unread_file_beside_each_script_may_differ(compare):
    text = ". $(dirname $0)/missing.sh; python t.py"
    compared = compare(text, text)
    assert compared.same is None
    assert "missing.sh is not read" in compared.diagnostics[0].message


def test_an_unread_file_that_both_name_is_one_file(compare):
    compared = compare(*[". /no/such.sh; python t.py"] * 2)
    assert compared.same is True
    assert {one.level for one in compared.diagnostics} == {"note"}


def test_a_file_that_is_not_followed_is_compared_whole(compare, tmp_path):
    for number in (0, 1):
        (tmp_path / f"folder{number}/conf").mkdir(parents=True)
        (tmp_path / f"folder{number}/conf/a.sh").write_text(f"N={number}\n")
    text = ". $(dirname $0)/conf/$MODEL.sh; python t.py $N"
    assert titles(compare(text, text)) == ["contents of $MODEL.sh"]


def test_what_is_not_followed_is_never_called_the_same(compare):
    text = "N=0; while more; do N=$((N + 1)); [ $N = {} ] && break; done; python t.py"
    assert compare(text.format(3), text.format(4)).same is not True


def test_an_unfinished_analysis_is_never_called_the_same(compare, monkeypatch):
    monkeypatch.setattr(analysis, "_BASE_BUDGET", 0)
    text = "f() {{ :; :; :; }}; g() {{ f; f; f; f; }}; h() {{ g; g; g; g; }}; h; h; python t.py {}"
    compared = compare(text.format(1), text.format(2))
    assert compared.same is None
    assert "too involved" in compared.diagnostics[0].message


@pytest.mark.parametrize(
    "text",
    [
        "export HF_TOKEN={}; python t.py",
        "python t.py --api-key {}",
        "python t.py wandb.api_key={}",
        "TOKEN={}; python t.py --header x$TOKEN",
        "wandb login {}; python t.py",
        "mpirun -x API_KEY={} python t.py",
        "curl https://me:{}@example.org; python t.py",
        "cat > c <<E\na: 1\npassword: {}\nE",
        '[ "$TOKEN" = {} ] && python t.py',
        "PASSWORD={}",
    ],
)
def test_secrets_are_masked_and_still_differ(compare, text):
    first, second = text.format("Zq81xWv7"), text.format("Zq81yKp3")
    for compared in (compare(first, second), compare(first, second, "python t.py")):
        assert compared.same is False
        shown = json.dumps(compared.as_data()) + compared.as_csv() + str(compared.as_lines())
        assert "(secret 2)" in shown
        assert not any(part in shown for part in ("Zq81", "xWv7", "yKp3"))
    assert compare(first, first).same is True


def test_a_short_secret_is_known_by_its_command(compare):
    (found,) = compare("wandb login abc", "wandb login abd").as_data()["differences"]
    assert found["values"] == ["*** (secret 1)", "*** (secret 2)"]
