import json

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
