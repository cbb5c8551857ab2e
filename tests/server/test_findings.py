"""Findings over the protocol: they are lint's, in the right places, and never stale."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from transpile.cli.app import main

FIXTURES = Path(__file__).parents[2] / "fixtures/lint"
PORT = "port-out-of-range"
BAD = "#!/bin/bash\ntorchrun --master_port 70000 train.py\n"
GOOD = BAD.replace("70000", "7000")


def run_lint(capsys, *words):
    with pytest.raises(SystemExit):
        main(["lint", *map(str, words)])
    return capsys.readouterr().out


@pytest.mark.parametrize(
    "script", sorted(FIXTURES.glob("*/bad.sh"))[::8], ids=lambda p: p.parent.name
)
def test_they_are_those_of_lint(editor, script, capsys):
    expected = json.loads(run_lint(capsys, script, "--format", "json"))
    found = editor.lint(script, script.read_bytes().decode())
    shown = {(one.code, one.range.start.line + 1, one.severity.name.lower()) for one in found}
    own = [one for one in expected if script.samefile(one["path"])]
    assert shown == {(one["rule"], one["line"], one["severity"]) for one in own}


def test_they_follow_the_text_and_go_with_it(editor, folder):
    script = folder / "job.sh"
    (found,) = editor.lint(script, BAD)
    assert (found.code, found.source) == (PORT, "transpile")
    assert found.severity == lsp.DiagnosticSeverity.Error
    assert editor.lint(script, GOOD) == editor.lint(script, "") == []
    assert editor.lint(script, BAD) == [found]
    editor.close(script)
    editor.expect(script)


@pytest.mark.parametrize("start", ["", "\ufeff", "# 注释 \f \u2028\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_positions_count_utf16_units(editor, folder, start, line_end):
    text = f"{start}echo 训练😀; torchrun --master_port 70000 train.py\n".replace("\n", line_end)
    script = folder / "job.sh"
    (found,) = (one for one in editor.lint(script, text) if one.code == PORT)
    assert editor.marked(script, found.range) == "70000"


def test_an_editor_may_count_bytes_and_leave_without_notice(start_editor, folder):
    general = lsp.GeneralClientCapabilities(position_encodings=["utf-8"])
    (folder / "transpile.toml").write_text('ignore = ["missing-file"]\n')
    editor = start_editor(folder, lsp.ClientCapabilities(general=general))
    ahead = "echo 训练😀; torchrun --master_port "
    (found,) = editor.lint("untitled:Untitled-1", f"{ahead}70000 absent.py\n")
    assert found.range.start.character == len(ahead.encode())
    assert editor.stop(politely=False) == (1, "")


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file://"])
def test_text_without_a_file(editor, uri):
    assert [one.code for one in editor.lint(uri, BAD)] == [PORT]


def test_odd_text_does_not_stop_it(editor, folder):
    script = folder / "job.sh"
    assert [one.code for one in editor.lint(script, "a\0b")] == ["unreadable-file"]
    assert [one.code for one in editor.lint(script, BAD + "# \ud83d\n")] == [PORT]


def test_a_document_has_the_findings_of_its_blocks(editor, folder):
    (found,) = editor.lint(folder / "README.md", f"# Run\n\n```sh\n{BAD}```\n", "markdown")
    assert editor.marked(folder / "README.md", found.range) == "70000"


def test_secrets_are_masked(editor, folder):
    text = (
        "export HF_TOKEN=hf_abcdefghijklmnopqrstuvwx\npython train.py --learning-rate $HF_TOKEN\n"
    )
    found = editor.lint(folder / "job.sh", text)
    assert "bad-option-value" in editor.rules(folder / "job.sh")
    assert "abcdefgh" not in repr(found)


def test_settings_comments_and_baseline_count(editor, folder, capsys):
    script, settings = folder / "job.sh", folder / "transpile.toml"
    assert editor.lint(script, BAD[:-1] + f"  # transpile: ignore[{PORT}]\n") == []
    for text in (f'ignore = ["{PORT}"]', 'exclude = ["job.*"]'):
        settings.unlink(missing_ok=True)
        assert editor.lint(script, BAD)
        settings.write_text(text)
        assert editor.lint(script, BAD) == []
    script.write_text(BAD)
    settings.write_text('baseline = "known.json"')
    run_lint(capsys, script, "--write-baseline")
    (found,) = editor.lint(script, BAD + "torchrun --master_port 80000 train.py\n")
    assert editor.marked(script, found.range) == "80000"
    (folder / "known.json").write_text('{"format": 1, "findings": []}')
    editor.expect(script, PORT, PORT)


@pytest.mark.parametrize(
    "settings", ["select = [", 'select = ["nothing"]', 'rules = ["absent"]', 'baseline = "absent"']
)
def test_faulty_settings_give_one_message(editor, folder, settings):
    script = folder / "job.sh"
    (folder / "transpile.toml").write_text(settings)
    assert editor.lint(script, BAD) == editor.lint(script, BAD + "\n") == []
    assert str(folder) in editor.messages.pop()
    (folder / "transpile.toml").write_text("")
    editor.expect(script, PORT)


def test_an_edited_pack_is_read_again(editor, folder):
    script, pack = folder / "job.sh", folder / "packs/site.toml"
    pack.parent.mkdir()
    pack.write_text("format = 1\n")
    (folder / "transpile.toml").write_text('rules = ["packs"]')
    assert editor.lint(script, BAD)
    pack.write_text("format = 2\n")
    editor.expect(script)
    assert "site.toml" in editor.messages.pop()


def test_a_sourced_file_counts_saved_or_not(editor, folder):
    script, library = folder / "job.sh", folder / "env.sh"
    library.write_text("PORT=7000\n")
    text = 'source "$(dirname "$0")/env.sh"\ntorchrun --master_port $PORT train.py\n'

    def has_finding():
        return PORT in editor.rules(script) + editor.rules(library)

    assert editor.lint(script, text) == []
    editor.type(library, "PORT=70000\n")
    editor.wait_until(has_finding)
    editor.close(library)
    editor.wait_until(lambda: not has_finding())
    library.write_text("PORT=80000\n")
    editor.wait_until(has_finding)
    editor.close(script)
    editor.wait_until(lambda: not has_finding())


def test_a_program_counts_saved_or_not(editor, folder):
    script, program = folder / "job.sh", folder / "train.py"
    saved = program.read_text()
    editor.lint(script, "python train.py --steps 1\n")
    editor.expect(script, "unknown-option")
    editor.type(program, saved.replace("--name", "--steps"), "python")
    editor.expect(script)
    editor.close(program)
    editor.expect(script, "unknown-option")
    program.write_text(saved.replace("--name", "--steps"))
    assert editor.lint(script, "python train.py --steps 2\n") == []
    program.rename(folder / "trains.py")
    editor.expect(script, "missing-file")
    editor.type(program, saved, "python")
    editor.expect(script, "unknown-option")
    assert editor.findings(program) == []


def test_a_burst_of_edits_is_not_linted_one_by_one(editor, folder):
    script, padding = folder / "job.sh", "python train.py --name a\n" * 200
    for number in range(40):
        editor.type(script, f"{GOOD}{padding}echo {number}\n")
    assert [one.code for one in editor.lint(script, BAD + padding)] == [PORT]
    assert sum(one.uri == script.as_uri() for one in editor.published) < 20


def test_other_commands_do_not_import_the_protocol():
    probe = "import sys, transpile.cli.commands, transpile.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert {"pygls", "lsprotocol"}.isdisjoint(loaded)
