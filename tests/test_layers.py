"""The shape of the package: layers, cycles, folder sizes, class names and exhaustive matches."""

import ast
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
GUIDE = (ROOT / "docs/architecture.md").read_text()
# The first column of the guide's table, in order: `syntax/`, `model/ir/`, `api.py`, ...
PLACES = re.findall(r"(?m)^\| `([\w/]+?)(?:/|\.py)` \|", GUIDE)
LAYERS = [place.replace("/", ".") for place in PLACES]
# The grammar is recursive, so its parser and its lowering are.
RECURSIVE = ("syntax.", "emit.python.lower.")


def module_name(path):
    parts = path.relative_to(ROOT / "transpile").with_suffix("").parts
    return ".".join(parts).removesuffix("__init__").rstrip(".")


FILES = sorted(ROOT.glob("transpile/**/*.py"))
TREES = {module_name(path): ast.parse(path.read_text()) for path in FILES}


def nodes(kind):
    return [(name, one) for name in TREES for one in ast.walk(TREES[name]) if isinstance(one, kind)]


@cache
def imports(module):
    """Those in functions and under TYPE_CHECKING count too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and not node.level:
            top, _, source = node.module.partition(".")
            for alias in node.names if top == "transpile" else ():
                submodule = f"{source}.{alias.name}".lstrip(".")
                found.add(submodule if submodule in TREES else source)
    return found - {""}


def layer_of(module):
    """The place in the table of the closest folder or file that holds the module."""
    holders = [one for one in LAYERS if f"{module}.".startswith(f"{one}.")]
    return LAYERS.index(max(holders, key=len)) if holders else None


def test_the_guide_lists_what_there_is():
    assert set(LAYERS) <= TREES.keys()
    has_code = [name for name, tree in TREES.items() if name and tree.body[1:]]
    assert [name for name in has_code if layer_of(name) is None] == ["__main__"]


def test_no_module_imports_a_later_layer():
    upward = [
        (module, imported)
        for module in TREES
        for imported in imports(module)
        if layer_of(module) is not None and (layer_of(imported) or 0) > layer_of(module)
    ]
    assert upward == []


def reachable(module):
    found, pending = set(), [module]
    while pending:
        new = imports(pending.pop()) - found
        found |= new
        pending += new
    return found


def test_the_only_cycles_are_those_of_the_grammar():
    cyclic = [module for module in TREES if module in reachable(module)]
    assert [one for one in cyclic if not one.startswith(RECURSIVE)] == []


def test_folders_stay_small():
    sizes = Counter(path.parent for path in FILES if "checks" not in path.parts)
    assert [folder for folder, size in sizes.items() if size > 24] == []


def test_no_class_name_has_two_meanings():
    homes = defaultdict(list)
    for module, node in nodes(ast.ClassDef):
        if not module.startswith("emit.python.runtime."):  # a program apart
            homes[node.name.lstrip("_")].append(module)
    assert {name: modules for name, modules in homes.items() if modules[1:]} == {}


def test_a_match_over_classes_ends_in_assert_never():
    open_ended = [
        (module, node.lineno)
        for module, node in nodes(ast.Match)
        if any(
            isinstance(one, ast.MatchClass) for case in node.cases for one in ast.walk(case.pattern)
        )
        and not ast.unparse(node.cases[-1].body).startswith("assert_never(")
    ]
    assert open_ended == []


def test_only_printing_makes_python_text():
    users = {module for module, node in nodes(ast.Import) if node.names[0].name == "libcst"}
    assert users and all(module.startswith("emit.python.printing.") for module in users)
