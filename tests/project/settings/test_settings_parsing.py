"""The parsers for settings: JSON against the json module, and what each does with holes."""

import json
import random

import pytest

from transpile.project.settings.documents import HOLE, Container
from transpile.project.settings.parsing import LARGEST_SETTINGS, parse_settings

SAMPLE = """{
  "size": 16, "rate": -1.5e-3, "name": "a \\"b\\" // c",
  "zero": {"on": true, "list": [1, {"x": null}, []], "none": {}}
}
"""


def parsed(text, syntax="json"):
    return parse_settings(text.replace("?", HOLE), syntax)


def test_values_and_their_places():
    document = parsed(SAMPLE)
    assert document.complete and document.problem is None
    assert document.value("name") == 'a "b" // c'
    assert document.value("zero.list") is Container.LIST
    entry = document.entry("rate")
    assert (entry.value, SAMPLE[entry.start : entry.end]) == (-0.0015, "-1.5e-3")


def test_damaged_json_gets_the_verdict_of_the_json_module():
    chance = random.Random(0)
    for _ in range(3000):
        at = chance.randrange(len(SAMPLE))
        added = chance.choice(["", *"{}[],:\"'#/\\ \n\t0e.x"])
        text = SAMPLE[:at] + added + SAMPLE[at + chance.randrange(3) :]
        try:
            json.loads(text)
        except ValueError:
            assert parsed(text).problem, text
        else:
            assert parsed(text).problem is None, text


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', '{"a": 1 // one\n "b": 2}', "{a: 1, 'b': [1 \n 2,]}", '{"a": text\n}']
)
def test_hjson_takes_what_json_does_not(text):
    assert parsed(text).problem and parsed(text, "hjson").problem is None


@pytest.mark.parametrize("text", ['{"a": False,\n}', '{"a": ,}', '{"a": {"b": 1}', '{"a": 1}}'])
def test_hjson_has_its_limits(text):
    assert parsed(text, "hjson").problem


@pytest.mark.parametrize(
    ("text", "complete"),
    [('{"a": ?, "b": "?/c"}', True), ('{"a": 1 ? }', False), ('{"a": 1, ?}', False), ("?", False)],
)
def test_a_hole_may_hold_what_is_missing(text, complete):
    assert (parsed(text).problem, parsed(text).complete) == (None, complete)


def test_a_hole_hides_no_fault_elsewhere():
    assert parsed('{"a": "?"\n"b": ?}').problem.text == "a comma is missing"
    assert parsed('{"a": ?,}').problem.text == "a comma stands before `}`"


def test_yaml_values_and_their_places():
    text = "# é\nouter:\n  count: 4\n  open: ?\n"
    document = parsed(text, "yaml")
    entry = document.entry("outer.count")
    assert (entry.value, text[entry.key_at : entry.end]) == (4, "count: 4")
    assert not document.entry("outer.open").is_known
    assert parsed("a: 1\n b: 2\n", "yaml").problem.at == 6
    assert not parsed("a: 1\n?\n b: 2\n", "yaml").problem


@pytest.mark.parametrize(
    ("syntax", "good", "bad"),
    [
        ("slots", "a slots=4 # first\r\n\r\n#b\r\n", "a"),
        ("open-mpi", "a slots = 4 max_slots=8\n", "a:4"),
        ("open-mpi", "a port=1 slots=4\n", "a" + " slots=4 max_max=8" * 40 + " b"),
        ("mpich", "a:4 user=me\n", "a slots=4"),
    ],
)
def test_each_launcher_has_its_host_syntax(syntax, good, bad):
    assert parsed(good, syntax).value("a") == 4
    assert parsed(bad, syntax).problem


@pytest.mark.parametrize("syntax", ["json", "hjson", "literal", "yaml"])
@pytest.mark.parametrize(
    "text", ['{"a":' * 9000, '{"a": ' + "[" * 90_000, "{" + " " * LARGEST_SETTINGS], ids=len
)
def test_text_beyond_the_limits_is_left_unread(text, syntax):
    assert not parsed(text, syntax).complete
