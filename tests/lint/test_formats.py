import json
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.tools import SARIF_SCHEMA, needs

SCRIPT = "N=4\ntrue\n\techo 训练 BAD\n"
TEXT = """\
error[bad]: bad word 4
 --> run.sh:3:10
  |
1 | N=4
  | --- set here
...
3 |     echo 训练 BAD
  |               ^^^
  = when: $1 is x
  = help: write GOOD
  = fix: --unsafe-fixes repairs this

"""


@pytest.fixture
def shown(lint):
    def run(output_format, text=SCRIPT, name="run.sh"):
        Path(name).write_bytes(text.encode(errors="surrogateescape"))
        return lint(name, "--format", output_format, "--select", "all").out

    return run


def test_text(shown):
    assert shown("text") == TEXT


def test_colour_needs_a_terminal(shown, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[31m" in shown("text")
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown("text") == TEXT


def test_json(shown):
    [finding] = json.loads(shown("json"))
    wanted = {"path": "run.sh", "line": 3, "column": 10, "rule": "bad", "severity": "error"}
    assert finding.items() >= {**wanted, "message": "bad word 4", "fix": "unsafe"}.items()
    assert [(one["line"], one["message"]) for one in finding["labels"]] == [(1, "set here")]


def test_github(shown):
    assert shown("github", "N=4%\necho BAD\n", "a,b.sh") == (
        "::error file=a%2Cb.sh,line=2,endLine=2,col=6,endColumn=9,title=transpile (bad)"
        "::bad word 4%25%0Aline 1: set here%0Awhen: $1 is x%0Ahelp: write GOOD\n"
    )


def test_sarif(shown):
    [run] = json.loads(shown("sarif", "echo OLD MEH\n", "a b.sh"))["runs"]
    rules = run["tool"]["driver"]["rules"]
    levels = [(rules[one["ruleIndex"]]["id"], one["level"]) for one in run["results"]]
    assert levels == [("old", "warning"), ("meh", "note")]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.sh"},
        "region": {"startLine": 1, "startColumn": 6, "endLine": 1, "endColumn": 9},
    }


@needs("the SARIF schema", SARIF_SCHEMA.exists())
@pytest.mark.parametrize("text", [SCRIPT + "echo MEH CRASH\n", "true\n", "if\n", ""])
def test_sarif_fits_the_schema(shown, text):
    schema = json.loads(SARIF_SCHEMA.read_bytes())
    jsonschema.validate(json.loads(shown("sarif", text)), schema)


@pytest.mark.parametrize("output_format", ["text", "json", "sarif", "github"])
@pytest.mark.parametrize(
    "text",
    [
        "export HF_TOKEN=madeup123\necho BAD\n",
        'API_KEY="${API_KEY:-madeup123}"; echo BAD CRASH\n',
        "run --api-key \\\n madeup123 BAD\n",
        f"run --password={'madeup123' * 30} BAD\n",
        "run --api-key \\\n madeup123 )\n",
        "X='\x1b[2J\udcff'; echo BAD\n",
    ],
)
def test_no_secret_or_control_character_is_shown(shown, output_format, text):
    out = shown(output_format, text)
    assert "run.sh" in out and "madeup" not in out and "\x1b" not in out


def test_carets_follow_a_masked_value(shown):
    assert "run --token *** BAD\n  |                 ^^^\n" in shown(
        "text", "run --token abcdefgh BAD"
    )
