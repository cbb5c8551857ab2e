"""Bash steps, beside a script that does the same in one shell."""

import pytest

from tests.emit.python.runtime.launchers import assert_same, finish, write_launcher

SOURCED = "source ./lib"
# name: (the sourced file, the script, the launcher)
CASES = {
    "variables": (
        "H=$((W * 2)); A=(x 'y z' $'\\n'); declare -A M=([k]=v); export T='a\nb'; unset GONE",
        'export GONE=1; W=4; . ./lib; echo $H "${A[@]}" ${M[k]}; printenv T GONE H W',
        """
        export(GONE=1); source('./lib', W=4); print(env('H'), *array('A'), mapping('M')['k'])
        return run(['printenv', 'T', 'GONE', 'H', 'W'])""",
    ),
    "given arrays": (
        'echo "${A[1]}" "${M[a b]}" "${N-unset}"',
        "A=(1 '2 3'); declare -A M=(['a b']=c); . ./lib",
        "source('./lib', A=[1, '2 3'], M={'a b': 'c'}, N=None)",
    ),
    "arguments": (
        'echo "$0" "$2"; shift',
        '. ./lib; echo "$@"',
        "source('./lib', *argv); print(*step_arguments())",
    ),
    "state lasts": (
        "N=1; shopt -s extglob\nf() { case $1 in @(a|b)) N=$((N + 1));; esac; echo $N $E; }",
        ". ./lib; f a; E=e f b; f a | cat; echo $(f c) $N; export N; printenv N",
        """
        source('./lib'); call_sourced(['f', 'a'])
        call(lambda: call_sourced(['f', 'b']), {'E': 'e'}); pipeline(['f', 'a'], ['cat'])
        print(capture(['f', 'c']), env('N')); export(N=lookup('N')); run(['printenv', 'N'])""",
    ),
    "exported functions": (
        "f() { cat <<E\n}\nE\n}; export -f f",
        "g() { echo g; }; export -f g; bash -c g; . ./lib; bash -c 'f; g'",
        """
        export_function('g', 'g() { echo g; }'); run(['bash', '-c', 'g'])
        source('./lib'); run(['bash', '-c', 'f; g'])""",
    ),
    "defined functions": (
        "say a",
        "say() { echo $1; }; . ./lib; . ./lib",
        "define('say() { echo $1; }'); source('./lib'); source('./lib')",
    ),
    "folder, umask and limits": (
        "cd /usr; umask 027; ulimit -n 200",
        ". ./lib; sh -c 'pwd; umask; ulimit -n; echo $PWD'",
        "source('./lib'); run(['sh', '-c', 'pwd; umask; ulimit -n; echo $PWD'])",
    ),
    "exit": ("exit 0", ". ./lib; echo no", "source('./lib'); print('no')"),
    "return": ("return 3", ". ./lib; echo $?", "print(source('./lib'))"),
    "missing file": ("", ". ./no; echo $?", "print(source('./no'))"),
    "its options": ("set -eu", ". ./lib; false; echo no", "source('./lib'); run(['false']); 1/0"),
    "our options": (
        "false; echo on",
        "set -e; . ./lib || :; . ./lib; echo no",
        "STATE.exit_on_error = True; attempt(source, './lib'); source('./lib'); print('no')",
    ),
    "exit 127": ("exit 127", ". ./lib", "source('./lib')"),
    "trace": ("A=1", "set -x; . ./lib", "STATE.trace = True; source('./lib')"),
    "export all": (
        "A=1",
        "set -a; . ./lib; set +a; . ./lib; env | grep -c -e ^A= -e step",
        """
        bash('set -a'); source('./lib'); bash('set +a'); source('./lib')
        pipeline(['env'], ['grep', '-c', '-e', '^A=', '-e', 'step'])""",
    ),
    "changed shell": (
        "PATH=/no; IFS=_a; set -fuC; printf() { :; }; readonly R=1; export B=$R",
        ". ./lib; eval 'echo $R'; /usr/bin/printenv B",
        """
        set_globbing(enabled=True); source('./lib', IFS=' ')
        bash('echo $R', IFS='_a'); run(['/usr/bin/printenv', 'B'])""",
    ),
    "its exit trap": (
        "trap 'echo \"it'\\''s\" $? $A' EXIT; A=1",
        ". ./lib; echo first; exit 3",
        "source('./lib'); print('first'); return 3",
    ),
    "standard input": (
        "read -r L",
        ". ./lib; cat; echo $L",
        "source('./lib'); bash('cat; echo $L')",
    ),
    "nothing leaks": (
        "ls /proc/self/fd",
        ". ./lib; env | cut -d= -f1 | grep -vx -e _ -e SHLVL | sort",
        """
        source('./lib')
        names = ['env'], ['cut', '-d=', '-f1']
        pipeline(*names, ['grep', '-vx', '-e', '_', '-e', 'SHLVL'], ['sort'])""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_same_as_one_shell(name, tmp_path):
    library, shell, python = CASES[name]
    assert_same(tmp_path, shell, python, {"lib": library})


def test_inherited_function_changes_the_environment(tmp_path):
    function = {"BASH_FUNC_module%%": '() { export LOADED="$*"\n}'}
    python = "bash(['module', 'load', 'a b']); run(['printenv', 'LOADED'])"
    assert_same(tmp_path, "module load 'a b'; printenv LOADED", python, **function)


def test_shared_variables_are_written_back(tmp_path):
    body = """
        share_with_traps(globals(), 'N', 'RATE', 'L')
        bash('N=$((N + 1)); RATE=0.10; L+=(b); echo "$OTHER"'); print([N, RATE, L])"""
    command = write_launcher(tmp_path, body, top="N, RATE, L, OTHER = 1, 2, ['a'], 'o'")
    assert finish(command, tmp_path).stdout == "\n[2, '0.10', ['a', 'b']]\n"


@pytest.mark.parametrize(
    "name", ["folder, umask and limits", "exit", "return", "missing file", "exit 127"]
)
def test_loading_an_environment_alone(name, tmp_path):
    library, shell, python = CASES[name]
    python = python.replace("source('./lib')", "load_environment(['source', './lib'])")
    python = python.replace("source('./no')", "load_environment(['source', './no'])")
    assert_same(tmp_path, shell, python, {"lib": library})


def test_a_trap_that_is_not_followed_is_named(tmp_path):
    (tmp_path / "lib").write_text("trap 'echo saved' USR1\n")
    assert (
        "trap for SIGUSR1" in finish(write_launcher(tmp_path, "source('./lib')"), tmp_path).stderr
    )
    body = "follow_traps(); source('./lib'); run(['sh', '-c', f'kill -USR1 {pid()}'])"
    assert finish(write_launcher(tmp_path, body), tmp_path).stdout == "saved\n"


@pytest.mark.parametrize("steps", ["login(); load_environment([':'])", "login_shell(); bash(':')"])
def test_login_reads_the_profile(steps, tmp_path):
    (tmp_path / ".bash_profile").write_text("export FROM_PROFILE=1\n")
    command = write_launcher(tmp_path, f"{steps}; run(['printenv', 'FROM_PROFILE'])")
    assert finish(command, tmp_path, HOME=str(tmp_path)).stdout.endswith("1\n")


def test_unset_variable_in_a_step_ends_the_launcher(tmp_path):
    body = "STATE.require_variables = True; bash('echo $NO'); print('carried on')"
    done = finish(write_launcher(tmp_path, body), tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "NO: unbound variable" in done.stderr
