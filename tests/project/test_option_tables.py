import json
from importlib import import_module
from pathlib import Path

import pytest

from transpile.project.python.tables import TABLES, table_entry

NAMES = json.loads((TABLES / "index.json").read_text())


@pytest.mark.parametrize("name", NAMES)
def test_each_entry_loads_with_distinct_options(name):
    declarations = table_entry(name).interface.declarations
    spellings = [spelling for one in declarations for spelling in one.spellings]
    assert len(spellings) == len(set(spellings)) > 5
    assert all(one.releases.having for one in declarations)


def test_an_option_knows_its_releases():
    options = table_entry("transformers.TrainingArguments").interface.by_spelling
    assert options["--evaluation_strategy"].releases.having[-1] == "4.49.0"
    assert options["--learning_rate"].type == "float"


def test_other_names_have_no_entry():
    assert table_entry("transformers.Trainer") is None


def test_the_generator_accepts_what_any_release_accepts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    generator = import_module("make_option_tables")
    sources = {
        "1.0": 'p.add_argument("--mode", choices=["a"]); p.add_argument("--old", type=int)',
        "2.0": 'class Fields:\n mode: A[str, Arg(choices=["b"], aliases=["-m"])]\n on: A[bool, ""]',
    }
    found = {}
    for release, text in sources.items():
        file = tmp_path / release / "sglang/srt/server_args.py"
        file.parent.mkdir(parents=True)
        file.write_text(text)
        found[release] = list(generator.sglang_options(tmp_path / release))
    assert list(generator.merged_rows(found)) == [
        {"names": "--mode -m", "nargs": 1, "choices": ["a", "b"]},
        {"names": "--old", "nargs": 1, "type": "int", "releases": ["1.0", "1.0"]},
        {"names": "--on", "nargs": 0, "releases": ["2.0", "2.0"]},
    ]
