"""Programs written against a release's commands keep working."""

from pathlib import Path

from tests.promises.names import names


def test_a_command_keeps_its_flags_and_exit_status(command, transpile, request):
    status, *arguments = command.split()
    if {"verify", "--verify"} & {*arguments}:
        request.getfixturevalue("sandboxed")
    done = transpile(*arguments, input=Path("plain.sh").read_text())
    assert done.returncode == int(status), done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_rule_ids_and_json_fields_stay(stored):
    promised = set((stored / "names.txt").read_text().splitlines())
    assert promised and promised - names() == set()
