"""Console scripts that hand their arguments to a module, which their first argument names."""

import ast

from transpile.project.files import Project
from transpile.project.python.modules import PythonProgram, find_module, module_tree

# Where a script chooses in code: by its module and the word, the function that parses.
_CHOSEN_IN_CODE = {
    (f"{package}.cli", "train"): (f"{package}.train.tuner", "run_exp")
    for package in ("llamafactory", "llmtuner")
}


def dispatched_program(project: Project, script: PythonProgram, word: str) -> PythonProgram | None:
    """The module for a word, in a table such as `ROUTES = {"sft": "swift.cli.sft"}`."""
    if chosen := _CHOSEN_IN_CODE.get((f"{script.file.parent.name}.{script.file.stem}", word)):
        file = find_module(project, chosen[0], script.roots)
        return PythonProgram(file, script.roots, chosen[1]) if file else None
    tree = module_tree(project, script.file)
    for statement in tree.body if tree else ():
        table = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
        name = _texts(table).get(word, "") if isinstance(table, ast.Dict) else ""
        if "." in name and all(map(str.isidentifier, name.split("."))):
            file = find_module(project, name, script.roots)
            return PythonProgram(file, script.roots) if file else None
    return None


def _texts(table: ast.Dict) -> dict[object, str]:
    return {
        key.value: value.value
        for key, value in zip(table.keys, table.values, strict=True)
        if isinstance(key, ast.Constant) and isinstance(value, ast.Constant)
        if isinstance(value.value, str)
    }
