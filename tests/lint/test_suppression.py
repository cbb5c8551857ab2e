import pytest

IGNORE = "# transpile: ignore[bad]"


@pytest.mark.parametrize(
    "text, lines",
    [
        (f"echo BAD {IGNORE}\necho BAD\n", [2]),
        (f"echo BAD \\\n x {IGNORE} a reason\necho BAD\n", [3]),
        (f"echo BAD\n{IGNORE}\n\n# why\necho \\\n BAD\necho BAD\n", [1, 7]),
        (f"{IGNORE}\nif x; then\n echo BAD\nfi\necho BAD\n", [5]),
        (f"if x BAD; then {IGNORE}\n echo BAD\nfi\n", [2]),
        (f"f() {{\n {IGNORE}\n echo BAD\n echo BAD\n}}\n", [4]),
        (f"{IGNORE}\ncat <<E\n$(echo BAD)\nE\necho BAD\n", [5]),
        (f"a=(\n {IGNORE}\n BAD\n BAD\n)\n", [4]),
        (f"echo BAD '{IGNORE}'\n", [1]),
        ("echo BAD\n# transpile: ignore-file[bad, old]\necho BAD OLD\n", []),
    ],
)
def test_what_a_comment_covers(found, text, lines):
    assert found(text) == [(line, "bad") for line in lines]


@pytest.mark.parametrize("tail", ["[bad]", "[nothing]", "", "[]", "-file[old]"])
def test_a_useless_comment_is_reported(found, tail):
    assert found(f"true # transpile: ignore{tail}\n") == [(1, "unused-ignore")]


def test_a_rule_that_did_not_run_leaves_its_comments_alone(found):
    assert found(f"true {IGNORE}\n", "--ignore", "bad") == []


def test_a_comment_above_a_scheduler_line_stops_there(found):
    assert found(f"{IGNORE}\n#SBATCH -N 2\necho BAD\n") == [(1, "unused-ignore"), (3, "bad")]
