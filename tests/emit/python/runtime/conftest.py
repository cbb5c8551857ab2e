import pytest

from transpile.emit.python.runtime.launch import run_main


@pytest.fixture(autouse=True)
def options_of_a_new_run():
    run_main(lambda argv: 0, [])
