"""How much room an expression will take, for choices that are made before there is any text."""

from typing_extensions import assert_never

from transpile.emit.python.tree.expressions import (
    Attribute,
    BinOp,
    Display,
    Expr,
    FixedName,
    FunctionCall,
    HelperName,
    IfExp,
    Indexing,
    Int,
    KeyValue,
    Keyword,
    Lambda,
    ListComp,
    Name,
    Parameter,
    Slicing,
    StackedStr,
    Starred,
    Str,
    UnaryOp,
    ZeroPadded,
)
from transpile.emit.python.tree.literals import literal_pieces, long_form, plain_literal
from transpile.emit.python.tree.precedence import operands

LINE_WIDTH = 100


def is_multiline(node: Expr) -> bool:
    """Does it take several lines however short it is?"""
    return any(
        isinstance(one, StackedStr)
        or (isinstance(one, Str) and one.block)
        or (isinstance(one, Display | FunctionCall) and one.layout is not None)
        for one in node.nodes
    )


def width(node: Expr) -> int:
    """Its columns on one line, if its names are as long as the script's."""
    if not node.children:
        return len(_own_characters(node))
    if isinstance(node, Str):
        node = long_form(node) or node
    inner = sum(width(child) + len("()") * enclosed for child, enclosed in operands(node))
    return inner + len(_own_characters(node))


def _own_characters(node: Expr) -> str:
    """What it adds to its children."""
    match node:
        case Name():
            return node.symbol.name
        case HelperName() | FixedName():
            return node.name
        case Int():
            return str(node.value)
        case Str():
            if not node.children and not node.block:
                return plain_literal(node.constant or "")
            pieces = (one if isinstance(one, str) else "{}" for one in literal_pieces(node))
            return 'f""' + "".join(pieces)
        case StackedStr() | Indexing():
            return "[]"
        case ZeroPadded():
            return f'f"{{:0{node.digits}d}}"'
        case FunctionCall():
            return "()" + ", " * (len(node.arguments) - 1)
        case Display():
            return node.brackets + ", " * (len(node.items) - 1)
        case Attribute() | Keyword():
            return "." + node.name
        case Slicing():
            return f"[{node.start or ''}:{node.stop or ''}]"
        case BinOp():
            return f" {node.operator} "
        case UnaryOp():
            return "not " if node.operator == "not" else node.operator
        case IfExp():
            return " if  else "
        case ListComp():
            return f"[ for {node.variable} in ]"
        case Lambda():
            return "lambda: "
        case Starred():
            return "*"
        case KeyValue() | Parameter():
            return ": "
        case _:
            assert_never(node)
