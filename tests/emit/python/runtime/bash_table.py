"""Compare a table of cases with what one bash process prints for them."""

import os
import shlex
import subprocess


def shell(*args):
    return " ".join(shlex.quote(str(arg)) for arg in args)


def shown(values):
    """A list, as the bash function `show` prints it."""
    return "".join(f"<{value}>" for value in values)


def assert_like_bash(cases, setup=""):
    """Each case is a piece of shell and the text that it should print."""
    cases = list(cases)
    script = f'show() {{ local a; for a; do printf "<%s>" "$a"; done; }}\n{setup}\n'
    script += "".join(f"{{ {code}\n}} </dev/null; printf '\\0\\1\\2'\n" for code, _ in cases)
    done = subprocess.run(
        ["bash"],
        input=os.fsencode(script),
        capture_output=True,
        env={**os.environ, "LC_ALL": "C.UTF-8"},
    )
    printed = os.fsdecode(done.stdout).split("\0\1\2")[:-1]
    assert len(printed) == len(cases) > 0, done.stderr[-500:]
    differences = [
        f"{code!r}: bash {printed[index]!r}, ours {str(ours)!r}"
        for index, (code, ours) in enumerate(cases)
        if printed[index] != str(ours)
    ]
    assert not differences, "\n".join([f"{len(differences)} differ", *differences[:25]])


def random_text(generator, pieces, most):
    return "".join(generator.choices(pieces, k=generator.randint(0, most)))
