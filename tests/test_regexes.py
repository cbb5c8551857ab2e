import pkgutil
from importlib import import_module

import transpile
from transpile.regexes import regex


def test_every_deferred_pattern_compiles():
    deferred = type(regex(""))
    found = [
        pattern
        for module in pkgutil.walk_packages(transpile.__path__, "transpile.")
        for value in vars(import_module(module.name)).values()
        for pattern in (value if isinstance(value, list) else [value])
        if isinstance(pattern, deferred)
    ]
    assert len(found) > 50
    assert all(pattern.groups >= 0 for pattern in found)
