import pytest

from transpile.emit.python.runtime.launch import launch


@pytest.fixture(autouse=True)
def options_of_a_new_run():
    launch(lambda argv: 0, [])
