from pathlib import Path

import pytest

HERE = 'HERE=$(cd "$(dirname "$0")" && pwd)\n'
SCRIPTS = {
    "x.sh": '#!/bin/bash\necho x got "$@"\n',
    "x.py": "someone's",
    "sub/data": "",
    "size_1.sh": "echo small\n",
    "size_2.sh": "echo large\n",
    "executes.sh": 'for one in "$@"; do hook=${one#*=}; done\n$hook inner\n',
    "moves.sh": "cd sub\n$1\n",
    "reads.sh": "bash $1\n",
    "strict.sh": "#!/bin/bash -e\nls\n",
    "broken.sh": "if\n",
}


def delete_scripts():
    for script in Path().rglob("*.sh"):
        script.unlink()


@pytest.mark.parametrize("out", [[], ["-o", "out"]])
@pytest.mark.parametrize(
    "call",
    [
        "bash x.sh a",
        "./x.sh a",
        'timeout 9 bash "$(dirname "$0")/x.sh" a',
        'cd "$(dirname "$0")"\nbash ./x.sh a',
        "./executes.sh ./size_1.sh",
        'NONE=""\nbash $NONE x.sh a',
        "bash 2>/dev/null x.sh a",
        "cd sub; bash ../x.sh a",
        "cd $SLURM_SUBMIT_DIR\nbash ./x.sh a",
        "bash -c 'true && bash x.sh a'",
        'CMD="bash x.sh \\\n  a"\neval $CMD',
        'CMD=("bash" "x.sh")\n"${CMD[@]}" a',
        'go() { bash "$1" a; }\ngo x.sh\ngo ./size_1.sh',
        "for one in size_1.sh size_2.sh; do bash $one; done",
        'if [ "$1" = 2 ]; then S=size_2.sh; else S=size_1.sh; fi\necho start\nbash $S',
        HERE + "bash $HERE/size_$1.sh",
        HERE + "NAME=x\nbash $HERE/$NAME.sh a",
        HERE + 'S=$HERE/x.sh\n[ -f "$S" ] || exit 3\nbash "$S" a',
        HERE + "if [[ -f $HERE/x.sh ]]; then chmod +x $HERE/x.sh && $HERE/x.sh a; fi",
        HERE + "bash $HERE/executes.sh --hook=$HERE/x.sh",
    ],
)
def test_relinked_calls_need_no_shell_script(convert, start, call, out, monkeypatch):
    monkeypatch.setenv("SLURM_SUBMIT_DIR", str(Path.cwd()))
    status, said = convert({"run.sh": call, **SCRIPTS, "broken.sh": "ls"}, ".", "--relink", *out)
    assert status == 0 and "Still needed" not in said and "run.sh" not in without_folder_notes(said)
    expected = start("bash", "run.sh", "2")
    delete_scripts()
    got = start(Path(*out[1:], "run.py").absolute(), "2")
    assert expected.stdout and (got.stdout, got.returncode) == (expected.stdout, 0)


def without_folder_notes(said):
    return "".join(line for line in said.splitlines() if "uses its own folder" not in line)


def test_a_default_is_relinked_and_its_input_takes_launchers(convert, start, monkeypatch):
    call = HERE + "S=${S:-size_1.sh}\nCMD=\"env bash -c 'cd $HERE && bash $S'\"\neval $CMD"
    said = convert({"run.sh": call, **SCRIPTS}, ".", "--relink")[1]
    assert "warning: $S must now name a converted launcher" in said
    delete_scripts()
    assert start("./run.py").stdout == "small\n"
    for name in ("size_2.py", str(Path("size_2.py").absolute())):
        monkeypatch.setenv("S", name)
        assert start("./run.py").stdout == "large\n"


@pytest.mark.parametrize("options", ["", "--array 1-3 -p gpu --wait", "-a 1-3 -N2 --parsable"])
def test_a_submitted_script_is_found_after_any_options(convert, options):
    files = {"run.sh": f"sbatch {options} job.sbatch a\n", "job.sbatch": "#SBATCH -N 1\nls\n"}
    assert convert(files, ".", "--relink") == (0, "2 converted.\n")
    assert '"job.py"' in Path("run.py").read_text()


def test_an_input_that_another_script_fills_keeps_its_shell(convert, start):
    files = {"run.sh": "S=size_2.sh bash mid.sh", "mid.sh": "bash ${S:-size_1.sh}", **SCRIPTS}
    said = convert(files, ".", "--relink")[1]
    assert "run.sh may give $S the name of a shell script" in said
    assert "Still needed by the launchers: size_1.sh, size_2.sh\n" in said
    assert start("./run.py").stdout == "large\n"


@pytest.mark.parametrize(
    "call, reason",
    [
        ("bash ${D:-.}/x.sh", "its path depends on $D"),
        ("cd $D; bash x.sh", "its path depends on $(cd $D"),
        ("bash -x x.sh", "as under `bash -x`"),
        ("ssh host bash x.sh", "`ssh` may run it where"),
        ("docker run image bash -c 'bash x.sh'", "`docker` may run it where"),
        ("srun --container-image=i bash x.sh", "`srun --container-image` may run it"),
        ("x.sh", "on the PATH"),
        ("python t.py --hook ./x.sh", "handed to `python`"),
        ("srun python t.py ./x.sh", "handed to `python`"),
        ("bash strict.sh", "options on the #! line"),
        ("bash broken.sh", "broken.sh is not converted"),
        ("bash gone.sh", "no such file"),
        ("sbatch -D /far x.sh", "`sbatch -D` may run it"),
        ("bash size_*.sh", "holds a wildcard"),
        ("srun bash $0", "starts itself"),
        ("bash <<E\nbash x.sh\nE\n", "named in a here-document"),
        ("B=bash\n$B x.sh\n$B -c ls", "its shell's name is also used"),
        ("bash -x moves.sh ./x.sh", "moves.sh, which may do more"),
        ("bash $1", "comes from outside"),
        ("bash $(ls | head -1)", "known only when the script runs"),
        ("S=x.sh\nbash $S > $S.log", "also used or exported on line 2"),
        ("export S=x.sh\nbash $S", "also used or exported on line 1"),
        ("sed -i s/x/y/ x.sh\nbash x.sh", "changed, or its process is looked for, on line 1"),
        ("bash x.sh &\npkill -f x.sh", "looked for, on line 2"),
        ("f() { ls; }\nexport -f f\nbash x.sh", "a function that this script exports"),
        ("for s in x.sh strict.sh; do bash $s; done", "the same words start strict.sh"),
        ("M=a\nS=x.sh\n[ $M = b ] && S=size_1.sh\nbash $S", "S gets another value on line 3"),
        (HERE + "bash -x reads.sh $HERE/x.sh", "reads.sh, which may do more than execute it"),
    ],
)
def test_an_uncertain_call_is_kept_with_its_reason(convert, call, reason):
    convert({"run.sh": call, **SCRIPTS})
    plain = Path("run.py").read_text()
    assert reason in convert({}, ".", "--relink")[1]
    assert Path("run.py").read_text() == plain
