from pathlib import Path

import pytest


def test_libraries_stay_shell_and_are_listed(convert, start):
    files = {
        "run.sh": "source ./env.sh\n/bin/echo $A\nbash lib/next.sh\nbash $ROOT/far.sh\n",
        "env.sh": "export A=$(uname)\necho loaded\n",
        "lib/functions.sh": "go() { python train.py; }\nmodule load gcc\n",
        "lib/next.sh": "A=1\necho $A\n",
    }
    status, said = convert(files)
    assert status == 0
    assert sorted(map(str, Path().rglob("*.py"))) == ["lib/next.py", "run.py"]
    assert "sourced: env.sh, lib/functions.sh\n" in said
    assert "Still needed by the launchers: env.sh, lib/next.sh\n" in said
    assert "not found: far.sh\n" in said


@pytest.mark.parametrize("text", ["A=1\nsource $D/x.sh", "A=1\n: >f", 'f() { ls; }\n"$@"'])
def test_a_script_that_may_do_something_is_converted(convert, text):
    convert({"run.sh": text})
    assert Path("run.py").exists()


@pytest.mark.parametrize("out", [[], ["-o", "out"]])
@pytest.mark.parametrize(
    "call",
    [
        "bash x.sh a",
        "./x.sh a",
        'timeout 9 bash "$(dirname "$0")/x.sh" a',
        'cd "$(dirname "$0")"\nbash ./x.sh a',
    ],
)
def test_relinked_calls_need_no_shell_script(convert, start, call, out):
    files = {"run.sh": call, "x.sh": "#!/bin/bash\necho got $1\n", "x.py": "someone's"}
    status, said = convert(files, ".", "--relink", *out)
    assert status == 0 and "Still needed" not in said
    Path("x.sh").unlink()
    assert start(Path(*out[1:], "run.py").absolute()).stdout == "got a\n"


@pytest.mark.parametrize(
    "call",
    [
        "bash ${D:-.}/x.sh",
        "cd $D; bash x.sh",
        "bash -x x.sh",
        "ssh host bash x.sh",
        "x.sh",
        "python t.py --hook ./x.sh",
        "srun python t.py ./x.sh",
        "bash strict.sh",
        "bash broken.sh",
    ],
)
def test_an_uncertain_call_is_kept(convert, call):
    files = {"x.sh": "ls\n", "strict.sh": "#!/bin/bash -e\nls\n", "broken.sh": "if\n"}
    convert({"run.sh": call, **files})
    plain = Path("run.py").read_text()
    convert({}, ".", "--relink")
    assert Path("run.py").read_text() == plain


def test_notes_are_folded_when_many(convert):
    text = 'cd "$(dirname "$0")"\nconda activate ml\npython t.py\n'
    said = convert({"a.sh": text}, ".", "-o", "out")[1]
    assert "a.sh:1:16: note: uses its own folder" in said
    assert "a.sh:2:1: note: loads its own Python" in said
    assert convert({f"{name}.sh": text for name in "bcde"})[1].count("note:") == 1
    assert convert({}, ".", "-v")[1].count("note:") == 5
    assert "note:" not in convert({}, ".", "--python", "/opt/bin/python")[1]
    assert Path("a.py").read_text().startswith("#!/opt/bin/python\n")
