from pathlib import Path

SHARED = (".", "--runtime", "shared")


def test_launchers_share_one_file_but_batch_scripts_do_not(convert, start):
    files = {
        "a.sh": "N=1\nshow() { echo $N; }\nsource ./more\nshow\nno-such-program\n",
        "more": "N=$((N + 1))\n",
        "b.sh": "#!/bin/bash\n#SBATCH -N 1\nls\n",
    }
    assert convert(files, *SHARED)[0] == 0
    assert convert({"c.sh": "ls | wc\n"}, "c.sh", *SHARED[1:])[0] == 0
    assert len([*Path().glob("launch_helpers_*.py")]) == 1
    assert "def launch" in Path("b.py").read_text()
    code = Path("a.py").read_text()
    assert "def launch" not in code
    done = start("./a.py")
    line = code[: code.index("no-such-program")].count("\n") + 1
    assert (done.returncode, done.stdout) == (127, "2\n")
    assert done.stderr == f"./a.py: line {line}: no-such-program: command not found\n"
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
