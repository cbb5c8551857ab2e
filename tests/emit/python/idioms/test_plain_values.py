"""Values come from the standard library or a short helper, wherever that equals bash."""

import subprocess

import pytest

from tests.differential.recording import outcome, write_files
from tests.tools import LAUNCHER_PYTHON

HOSTS = "printf '  a slots=8\\nb:1 slots=4\\n\\nc\\n\\n' > h\n"
# A script, and what its launcher says.
CASES = [
    (r"""read -ra A <<< " $2 * a\\ b"$'\tc\rd\nnext'; train "${A[@]}" ${#A[@]}""", "re.findall("),
    ('read -ra A <<< "$1"; train "${A[@]}" ${#A[@]}', "re.findall("),
    ('train "$(pwd)" $PWD ~+', 'os.environ["PWD"]'),
    ('mkdir -p d; PWD=/; train "$(pwd)"; cd d; train "$(pwd)"', "pwd()"),
    ('mkdir -p d; cd d; cd -; cd no/..; train "$(pwd)"', "cd_back()"),
    ('train "$(dirname "$0")"', 'os.path.dirname(STATE.script_path) or "."'),
    (
        'D=$(cd "$(dirname "$0")" && pwd); train "$D"',
        "absolute(os.path.dirname(STATE.script_path))",
    ),
    ('D=$(cd "$(dirname "$0")/bin" && pwd); train "$(dirname "$D")"', "find_folder("),
    ('mkdir -p d; cd d; D=$(pwd); train "$(dirname "$D")"', "os.path.dirname(d"),
    ('D=$(cd "${0%/*}" && pwd); train "$D"', "find_folder("),
    ('train "$(realpath "$(dirname "$0")")"', "os.path.realpath("),
    ('set -e; mkdir -p a/b c; mkdir -p "$1"; train', 'makedirs("a/b", "c")'),
    ('set -e; mkdir -p "$1" || train no; mkdir -p $2; train', '["mkdir"'),
    ('set -e; f() { mkdir -p "$1"; train; }; f "$1" || :; f "$1"; train', "mkdir("),
    ('mkdir -p "$1" $2; train', "mkdir("),
    ("""train "$(echo $2 | tr ' ' ,)" """, '",".join(words('),
    ("mkdir a/b; train $?", '["mkdir"'),
    ("train $(date +%Y)", 'time.strftime("%Y")'),
    ("export TZ=CST-8; train $(date +%z)", 'date("%z")'),
    ("A=$(date +%s); B=$(date +%s); train $(((B - A) / 60))", "int(time.time())"),
    (HOSTS + "H=$(head -n 1 h | awk '{print $1}'); train \"$H\"", "first_word(read_result("),
    (HOSTS + "H=$(awk '{print $1}' h | head -1); train \"$H\"", "first_word(read_result("),
    (HOSTS + 'H=$(sed -n 2p h | cut -d: -f2); train "$H"', "nth_line("),
    (HOSTS + 'H=$(cut -d= -f2 h); train "$H"', "cut(read_result("),
    (HOSTS + 'H=$(head -n 3 h | tr a x); train "$H"', "first_lines("),
    (HOSTS + "H=$(tail -n 4 h | awk '{print $2}'); train \"$H\"", "last_lines("),
    (HOSTS + "train \"$(grep s h | awk '{print $2}')\"", "column(capture("),
    (HOSTS + 'train "$(grep s h | head -n 1)"', '.split("\\n")[0]'),
    (HOSTS + "N=$(grep -v b h | wc -l); train $N", "printed_count("),
    (HOSTS + "N=$(cat h | grep -o 'sl[a-z]*' | wc -l); [ $N = 2 ] && train", ".splitlines())"),
    ("set -eo pipefail; A=$(train fail | cut -d' ' -f2); train", "check=True"),
    ('K=$(echo "a$1=b" | cut -d= -f1); train "$K"', '.split("=")[0]'),
    ('[ -d "$1" ]; train $?; [ "$1" = 7B ]; train $?', "os.path.isdir("),
    ("mkdir -p 7B 'two words'; for d in \"$@\"; do [ -d $d ] && train $d; done; :", "isdir("),
    ("if [ -n $2 ]; then train; fi", "< 2"),
    ('[[ $1 =~ ^[0-9]+B?$ ]] && train a; [[ "$2" =~ w.r|3B$ ]] && train b', "re.fullmatch("),
    ("case $1 in 7*|8*) train a;; *[0-9]?) train b;; esac", 'startswith(("7", "8"))'),
    ('L=(a.b 7B); [[ " ${L[*]} " =~ " $1 " ]] && train', '" in f"'),
    ("[ $1 = $GIVEN ] && train a; [ $3 != $GIVEN ] && train b; [ $2 = $2 ] || train", "compare_"),
    ("[ $3 -lt $GIVEN ] && train a; [ $2 -ne $GIVEN ] || train b", "not ("),
    ('[ "$3" -gt 1 -a ! "$GIVEN" -lt 1 ] || train', " and number("),
    ("touch e; for f in e no bin/train; do [ -s $f -a -x $f ] && train; :; done", "X_OK"),
    ("touch e; for f in e no bin/train; do [ -s $f ] && train; :; done", "has_content("),
    ("sleep 0; sleep 0.01; train", "pause(0)"),
    ("N=2; echo $N", "print(N)"),
    ("case $2 in *[0-9]?) train b;; esac", "fnmatch.fnmatchcase("),
    ('train "${1%B}" "${2#two}" "${2/*o/}" "${2/o*/}"', "remove_suffix("),
    ("train $((GIVEN > 2 ? GIVEN : 2)) $((GIVEN > 2 ? 2 : GIVEN))", "max("),
    ("N=3; printf '\\033[1m%d%% %s\\n' $N \"$1\" 4 b", "{N}% "),
    ('N=3; echo -e "a\\t$N\\n"', '"a\\t{N}\\n"'),
    ("ulimit -n 200; ulimit -c 4; ulimit -n -c; ulimit -n unlimited || train", "RLIMIT_NOFILE"),
    ("umask 027; umask", "os.umask("),
    ("train $(seq 16 8 40) $(seq 3) $(seq 2 1)", "range(16, 41, 8)"),
]


@pytest.mark.parametrize(("script", "plain"), CASES)
def test_the_plain_form_behaves_as_bash(script, plain, main_of, assert_same):
    assert plain in main_of(script)
    assert_same(script)


@pytest.mark.parametrize("start", ["real/job", "link/job", "../real/job", "../job"])
def test_the_own_folder_keeps_its_links(start, tmp_path, convert):
    script = 'echo "$(cd "$(dirname "$0")" && pwd)" "$(pwd)"'
    code = convert(script).code
    write_files(tmp_path, {"real/job.sh": script, "real/job.py": code, "real/sub/x": ""})
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "down").symlink_to("real/sub")
    folder = tmp_path / {"../real/job": "link", "../job": "down"}.get(start, "")
    printed = [
        subprocess.check_output(command, cwd=folder, env={"PWD": str(folder), "PATH": "/bin"})
        for command in (["bash", f"{start}.sh"], [LAUNCHER_PYTHON, f"{start}.py"])
    ]
    assert printed[1] == printed[0]


def test_a_dry_run_goes_past_a_file_that_it_did_not_write(tmp_path, convert):
    script = """set -e; mkdir -p logs; sed 's/$/ slots=8/' hosts > slots; echo 1 > logs/x
        HOST=$(head -n 1 slots | awk '{print $1}'); N=$(wc -l < slots)
        torchrun --master "$HOST" --each $((64 / N))"""
    files = {"job.py": convert(script).code}
    found = outcome(tmp_path, "job.py", files, [], {"LAUNCH_DRY_RUN": "1"})
    assert (found.status, found.files) == (0, {})
    assert "torchrun --master" in found.output and found.output.count("cat slots") == 2


def test_a_note_names_the_first_line_that_needs_a_long_helper(convert):
    script = 'train "${1%/*}"\nprintf "%5.1f" "$1"\nprintf "%x" "$2"\n'
    [note] = convert(script).diagnostics
    assert (note.level, note.line) == ("note", 2) and "printf" in note.message


def test_only_numbers_that_programs_print_are_ready_for_a_dry_run(tmp_path, convert):
    script = "A=$(nproc); B=${GIVEN:-$A}; C=${1:-2}; train $((B * 2)) $((C * 2))"
    code = convert(script).code
    assert code.split("# Helpers")[0].count("printed_integer(") == 1
    found = outcome(tmp_path, "job.py", {"job.py": code}, [], {"LAUNCH_DRY_RUN": "1"})
    assert found.output == "train '<output of nproc>' 4\n"
