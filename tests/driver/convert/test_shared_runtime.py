from pathlib import Path

SHARED = (".", "--runtime", "shared")


def test_launchers_share_one_file_but_batch_scripts_do_not(convert, start):
    files = {
        "a.sh": "N=1\nshow() { echo $N; }\nsource ./more\nshow\nno-such-program\n",
        "more": "N=$((N + 1))\n",
        "b.sh": "#!/bin/bash\n#SBATCH -N 1\nls\n",
    }
    assert convert(files, *SHARED)[0] == 0
    assert len([*Path().glob("launch_helpers_*.py")]) == 1
    assert "def run_main" in Path("b.py").read_text()
    code = Path("a.py").read_text()
    assert "def run_main" not in code
    done = start("./a.py")
    assert (done.returncode, done.stdout) == (127, "2\n")
    assert done.stderr.endswith("no-such-program: command not found\n")
    assert not Path("__pycache__").exists()


def test_a_changed_helper_file_is_not_overwritten_unasked(convert):
    convert({"a.sh": "ls\n"}, *SHARED)
    [helpers] = Path().glob("launch_helpers_*.py")
    helpers.write_text(edited := helpers.read_text() + "# mine\n")
    assert convert({}, *SHARED)[0] == 1 and helpers.read_text() == edited
    assert convert({}, *SHARED, "--force")[0] == 0 and helpers.read_text() != edited
    helpers.write_text("mine")
    assert convert({}, *SHARED, "--force")[0] == 1 and helpers.read_text() == "mine"
    helpers.unlink()
    assert convert({}, *SHARED, "--check")[0] == 1 and not helpers.exists()


def helper_files():
    return {one.name: one.read_text() for one in Path().glob("launch_helpers_*.py")}


def test_the_file_holds_what_the_folder_uses(convert):
    convert({"a.sh": "/bin/echo a\n", "sub/b.sh": "/bin/echo b | cat\n"}, *SHARED)
    [plain], [piping] = helper_files().values(), Path("sub").glob("launch_helpers_*.py")
    assert "def run_piped(" in piping.read_text() and "def run_piped(" not in plain


def test_one_more_script_leaves_the_others_as_they_are(convert, start):
    convert({"a.sh": "/bin/echo a\n"}, *SHARED)
    launcher, first = Path("a.py").read_text(), helper_files()
    convert({"b.sh": "/bin/echo b\n"}, "b.sh", *SHARED[1:])
    assert helper_files() == first
    strict = "set -eo pipefail\n/bin/echo c\n/bin/false | cat\n/bin/echo not reached\n"
    convert({"c.sh": strict}, "c.sh", *SHARED[1:])
    assert first.items() < helper_files().items() and Path("a.py").read_text() == launcher
    assert [start(f"./{name}.py").stdout for name in "abc"] == ["a\n", "b\n", "c\n"]
    assert convert({}, *SHARED, "--check")[0] == 0


def test_a_folder_that_needs_more_moves_to_one_new_file(convert, start):
    convert({"a.sh": "/bin/echo a\n"}, *SHARED)
    [old] = helper_files()
    said = convert({"b.sh": "/bin/echo b | cat\n"}, *SHARED)[1]
    assert f"{old}: note: nothing in its folder imports it" in said
    Path(old).unlink()
    assert [start(f"./{name}.py").stdout for name in "ab"] == ["a\n", "b\n"]
    assert convert({}, "a.sh", *SHARED[1:], "--check")[0] == 0


def test_the_report_shows_the_file_that_was_chosen(convert):
    convert({"a.sh": "/bin/echo a\n"}, *SHARED, "--report", "r.html")
    [name] = helper_files()
    assert Path(name).stem in Path("r.html").read_text()
