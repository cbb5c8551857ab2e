import os
from pathlib import Path

import pytest

from transpile.diagnostics import ScriptError
from transpile.driver import lint_batch
from transpile.driver.files.script_search import InputScript
from transpile.driver.lint_tasks import LintTask, save_repairs

SCRIPT = Path("run.sh")


def test_unsafe_repairs_are_made_only_when_asked_for(found):
    assert found("echo OLD BAD\n", "--fix") == [(1, "bad")]
    assert SCRIPT.read_text() == "echo NEW BAD\n"
    assert found("echo OLD BAD\n", "--unsafe-fixes") == []
    assert SCRIPT.read_text() == "echo NEW GOOD\n"


def test_a_silenced_finding_is_not_repaired(found):
    found("echo OLD # transpile: ignore[old]\necho OLD\n", "--fix")
    assert SCRIPT.read_text() == "echo OLD # transpile: ignore[old]\necho NEW\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_stays_as_it_was_saved(lint, encoding):
    SCRIPT.write_bytes("# 训练\r\necho OLD".encode(encoding))
    SCRIPT.chmod(0o750)
    Path("link.sh").symlink_to(SCRIPT)
    lint("link.sh", "--fix")
    assert SCRIPT.read_bytes() == "# 训练\r\necho NEW".encode(encoding)
    assert SCRIPT.stat().st_mode & 0o777 == 0o750 and Path("link.sh").is_symlink()
    assert sorted(os.listdir()) == ["link.sh", "run.sh"]


def test_line_ends_are_repaired(lint):
    SCRIPT.write_bytes(b"true\r\necho OLD\r\n")
    assert "CRLF to LF" in lint("run.sh", "--unsafe-fixes", "--diff").out
    assert lint("run.sh", "--unsafe-fixes").status == 0
    assert SCRIPT.read_bytes() == b"true\necho NEW\n"


def test_diff_writes_nothing(lint):
    SCRIPT.write_text("HF_TOKEN=madeup123\necho OLD BAD\n")
    status, out, _ = lint("run.sh", "--diff")
    assert status == 1 and out.endswith(" HF_TOKEN=***\n-echo OLD BAD\n+echo NEW BAD\n")
    assert "OLD" in SCRIPT.read_text()


def test_hard_links_are_not_parted(lint):
    SCRIPT.write_text("echo OLD\n")
    os.link(SCRIPT, "twin")
    status, out, err = lint("run.sh", "--fix")
    assert status == 1 and "warning[old]" in out and "hard links" in err
    assert SCRIPT.samefile("twin")


def test_an_edit_made_meanwhile_is_kept(lint):
    SCRIPT.write_text("echo OLD\n")
    repaired = lint_batch.lint(LintTask(InputScript(SCRIPT, SCRIPT), fix="safe")).repaired
    SCRIPT.write_text("echo mine\n")
    with pytest.raises(ScriptError, match="changed while"):
        save_repairs(SCRIPT, repaired)
    assert SCRIPT.read_text() == "echo mine\n"
