import re
import subprocess
import sys

import pytest

from transpile.cli.terminal import format_diagnostic, format_diff, format_table
from transpile.diagnostics import Diagnostic
from transpile.secrets import Secrets
from transpile.syntax.source import Source, Span

TOKEN = "madeUpValue0123456789"


def shown(line, at):
    source = Source("a.sh", "\n" * 6 + line)
    offset = source.text.index(at)
    diagnostic = Diagnostic.at("error", Span(source, offset, offset), "unexpected")
    return format_diagnostic(diagnostic).split("\n")


def test_an_error_shows_its_line_and_a_caret():
    assert shown("echo )", ")") == [
        "a.sh:7:6: error: unexpected",
        "    7 | echo )",
        "      |      ^",
    ]


def test_the_caret_allows_for_tabs_and_wide_characters():
    assert shown("\t训练 )", ")")[1:] == ["    7 |     训练 )", "      |          ^"]


def test_the_caret_allows_for_masking():
    _, line, caret = shown(f"HF_TOKEN={TOKEN} run ) x", ")")
    assert TOKEN not in line
    assert caret.index("^") == line.index(")")


def test_a_long_line_is_cut_around_the_caret():
    _, line, caret = shown("a " * 5000 + ")" + " b" * 5000, ")")
    assert len(line) < 250
    assert caret.index("^") == line.index(")")


def test_a_warning_is_one_masked_line_without_control_characters():
    message = f"kept API_KEY={TOKEN} \x1b[2J"
    text = format_diagnostic(Diagnostic("warning", message, "a\n\udcff.sh", 1, 1, "source"))
    assert text == r"a\n\udcff.sh:1:1: warning: kept API_KEY=*** \x1b[2J"


def test_an_earlier_launcher_is_masked_in_a_diff():
    old = f'x = 1\nenv["HF_TOKEN"] = "{TOKEN}"\nargs = [\n    "--api-key",\n    "{TOKEN}",\n]\n'
    text = format_diff(old, "x = 1\n", "a.py")
    assert text.startswith("--- a.py\n+++ a.py\n@@ -1,6 +1,1 @@\n x = 1\n-env[")
    assert TOKEN not in text


def test_a_replaced_secret_is_masked_in_a_diff():
    secrets = Secrets(values=frozenset({TOKEN}))
    text = format_diff('sign_in("earlier")\n', f'sign_in("{TOKEN}")\n', "a.py", secrets)
    assert text.endswith('-sign_in("***")\n+sign_in("***")\n')


def test_a_piped_diff_is_a_patch_that_applies(tmp_path):
    old = "if true; then\n\techo `date` [bold]  \n\n" + "x" * 300 + "\nfi\n"
    new = old.replace("`date`", "$(date)")
    (tmp_path / "a.sh").write_text(old)
    patch = format_diff(old, new, "a.sh")
    subprocess.run(["git", "apply", "-p0"], input=patch, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "a.sh").read_text() == new


@pytest.mark.parametrize("on_a_terminal", [False, True])
def test_text_is_never_taken_as_markup(monkeypatch, on_a_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_a_terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = "[red]a[/] [/b] :smile:"
    for drawn in (format_diff("", text, "a.sh"), format_table(text, [("id", text)])):
        assert ("\x1b[" in drawn) == on_a_terminal
        assert re.sub(r"\x1b\[[0-9;]*m", "", drawn).rstrip().endswith(text)
