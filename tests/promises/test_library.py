"""A program that uses every name, keyword and field which e5790d4 documented of `transpile.api`."""

from operator import attrgetter
from pathlib import Path

import pytest

from transpile import api

PACKS = [Path("site-rules")]


def values(result, names):
    return attrgetter(*names.split())(result)


def test_parse():
    job = api.parse(script="rich.sbatch", args=["7B"], env={"DATA": "/d"}, packs=PACKS)
    assert isinstance(job, api.Parsed) and job.as_data()["schema_version"] == 1
    assert "--layers 32" in "\n".join(job.as_lines())
    with pytest.raises(api.ScriptError) as raised:
        api.parse(b"true\nfi\n")
    diagnostic = raised.value.diagnostic
    assert isinstance(diagnostic, api.Diagnostic) and diagnostic.message
    assert values(diagnostic, "level path line column") == ("error", "<stdin>", 2, 1)


def test_convert():
    port = {"accelerator": "acme", "origin": "cuda", "launcher": "srun", "packs": PACKS}
    python = {"python": "python3.8", "shared_runtime": True, "relink": True, "force": True}
    options, seen = api.Options(folder=Path("out"), **port, **python), []
    good, bad = api.convert(["plain.sh", "broken.sh"], options=options, on_result=seen.append)
    assert isinstance(good, api.Result) and seen == [good, bad]
    assert values(good, "script.name output") == ("plain.sh", Path("out/plain.py"))
    assert good.code == good.output.read_text()
    entries = [values(entry, "line rule effect") for entry in good.account.entries if entry.reason]
    assert (2, "accelerator/rename", "changed") in entries
    assert values(bad, "status output") == (api.Status.FAILED, None) and bad.diagnostics
    with pytest.raises(ValueError):
        api.convert("plain.sh", api.Options(in_place=True))


def test_statuses():
    Path("paths.sh").write_text("export DATA=/d\n")
    Path("job.sh").write_text("source ./paths.sh\ntrain\n")
    for scripts, options, status in [
        ("plain.sh", api.Options(write=False), api.Status.OUTDATED),
        ("plain.sh", None, api.Status.WRITTEN),
        ("plain.sh", api.Options(shell=True, clean=False, in_place=True), api.Status.UNCHANGED),
        (b"train\n", None, api.Status.RETURNED),
        (["job.sh", "paths.sh"], None, api.Status.KEPT),
    ]:
        assert api.convert(scripts=scripts, options=options)[-1].status is status
        assert status.value == status.name.lower()


def test_lint():
    choices, seen = {"select": ["tee-hides-exit-status", "text"], "ignore": ["text"]}, []
    (linted,) = api.lint(
        scripts="team", **choices, packs=PACKS, fix="unsafe", on_result=seen.append
    )
    assert isinstance(linted, api.Linted) and seen == [linted]
    (report,) = linted.reports
    assert isinstance(report, api.Report) and report.message and report.advice
    assert values(report, "rule severity") == ("tee-hides-exit-status", "warning")
    assert values(report.place, "path line column") == (linted.script.name, 2, 1)
    assert b"pipefail" in linted.repaired.data and not linted.repaired.remaining
    with pytest.raises(ValueError):
        api.lint("team", select=["none-such"])


def test_verify(sandboxed):
    script = 'if [ "$(train)" = "not $(train)" ]; then\n  train more\nfi\ntrain --lr 1\n'
    Path("a.sh").write_text(script)
    Path("b.sh").write_text(script.replace("--lr 1", "--lr 2"))
    seen = []
    (same,) = api.verify("a.sh", "a.sh", args=["a"], env={"LR": "1"}, on_result=seen.append)
    assert isinstance(same, api.Verification) and seen == [same]
    assert values(same, "original converted verdict") == ("a.sh", "a.sh", api.Verdict.SAME)
    assert [branch.line for branch in same.not_reached] == [1]
    (other,) = api.verify(original="a.sh", converted="b.sh")
    assert other.verdict is api.Verdict.DIFFERS
    aspect, _, old, new = values(other.differences[0], "aspect name original converted")
    assert (aspect, old[-1], new[-1]) == ("argv", "1", "2")
    (unknown,) = api.verify("broken.sh", "a.sh")
    assert unknown.verdict is api.Verdict.NOT_VERIFIED and unknown.reason
    assert [verdict.value for verdict in (same.verdict, other.verdict)] == ["same", "differs"]
    assert issubclass(api.SandboxUnavailable, Exception)
