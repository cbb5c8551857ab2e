"""The command line that Python Fire makes of a function's parameters."""

import ast

from transpile.project.files import FileLine
from transpile.project.python.evaluation.values import SourceFunction
from transpile.project.python.interface import DeclaredOption, Interface


def fire_interface(function: SourceFunction) -> Interface | None:
    """None if the function may take any option, or may return something that takes the rest."""
    node = function.node
    if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.args.kwarg:
        return None
    if any(isinstance(one, ast.Return) and one.value for one in node.body):
        return None
    options = [
        DeclaredOption(
            (f"--{one.arg}", f"-{one.arg}", f"-{one.arg[0]}", f"--no{one.arg}"),
            FileLine(function.scope.file, one.lineno),
        )
        for one in (*node.args.args, *node.args.kwonlyargs)
    ]
    words = DeclaredOption(("words",), nargs="*")
    return Interface((*options, words), leftovers="refused", abbreviations=False, underscores=True)
