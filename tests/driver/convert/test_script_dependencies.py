import re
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


@pytest.mark.parametrize(
    "text",
    [
        'HOOK=$(dirname "$0")/lib/x.sh\npython t.py --hook=$HOOK',
        "export HOOK=$PWD/lib/x.sh\npython t.py",
        "for one in lib/*.sh; do bash $one; done",
        "bash < lib/x.sh",
        "bash lib/$1.sh",
        "[[ -f lib/x.sh ]] && python t.py",
        'ssh host "cd $PWD; bash lib/x.sh"',
        "MODE=a\nif [ $MODE = b ]; then bash outer.sh; fi\nls",
    ],
)
def test_a_script_that_is_only_named_is_still_needed(convert, text):
    said = convert({"run.sh": text, "outer.sh": "bash lib/x.sh", "lib/x.sh": "ls"}, "run.sh")[1]
    assert re.search("Still needed by the launchers:.* lib/x.sh", said)


def test_a_script_does_not_need_itself_for_its_own_path(convert):
    assert "needed" not in convert({"run.sh": 'cp "$0" logs/\ncat <<E\nUsage: run.sh\nE\n'})[1]


def test_notes_are_folded_when_many(convert):
    text = 'cd "$(dirname "$0")"\nconda activate ml\npython t.py\n'
    said = convert({"a.sh": text}, ".", "-o", "out")[1]
    assert "a.sh:1:16: note: uses its own folder" in said
    assert "a.sh:2:1: note: loads its own Python" in said
    assert convert({f"{name}.sh": text for name in "bcde"})[1].count("note:") == 1
    assert convert({}, ".", "-v")[1].count("note:") == 5
    assert "note:" not in convert({}, ".", "--python", "/opt/bin/python")[1]
    assert Path("a.py").read_text().startswith("#!/opt/bin/python\n")
