"""Imports point one way, in the order that docs/architecture.md lists the packages."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
TABLE = (ROOT / "docs/architecture.md").read_text()
LAYERS = list(dict.fromkeys(re.findall(r"(?m)^\| `transpile/(\w+)", TABLE)))


def test_every_package_is_listed():
    packages = {path.parent.name for path in ROOT.glob("transpile/*/__init__.py")}
    assert packages <= set(LAYERS)


def test_no_package_imports_a_later_one():
    upward = []
    for place, layer in enumerate(LAYERS):
        for path in ROOT.glob(f"transpile/{layer}/**/*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("transpile"):
                    names = node.module.split(".")[1:2] or [one.name for one in node.names]
                    upward += [(path, name) for name in names if name in LAYERS[place + 1 :]]
    assert upward == []
