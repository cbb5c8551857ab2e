from transpile.emit.python import dead_code

HELPER = """def step(command: list[str], check: bool = True) -> int:
    # Why it is traced.
    if STATE.trace and command:
        print(command)
    for word in command:
        if isinstance(word, File):
            open(word.path)
    STATE.busy = STATE.line = 0
    status = start(command)
    STATE.last_status = status
    return checked(wait(), check)"""


def test_a_branch_stays_only_with_what_can_bring_it_to_life():
    assert dead_code.without_dead_branches(HELPER, {"STATE.trace", "File"}) == HELPER
    left = dead_code.without_dead_branches(HELPER, set()).splitlines()
    assert left[1] == "    STATE.busy = STATE.line = 0"


def test_a_test_or_an_empty_value_sets_no_field():
    assert dead_code.fields_set(HELPER) == {"STATE.last_status"}


def test_unread_stores_go_with_the_names_that_only_they_used():
    text = dead_code.without_checks(dead_code.without_dead_branches(HELPER, set()))
    text = dead_code.without_dead_stores(text, {"STATE.line"})
    assert dead_code.tidied(text, HELPER).splitlines() == [
        "def step(command):",
        "    STATE.line = 0",
        "    start(command)",
        "    return wait()",
    ]
