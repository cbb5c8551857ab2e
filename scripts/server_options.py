"""The options of vLLM and SGLang, for make_option_tables.py.

Both derive their options from annotations in ways of their own, which `read_interface` does not
follow. What is not plain here is left unknown.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from transpile.project.python.interface import DeclaredOption

_SWITCHES = ("store_true", "store_false", "store_const", "count", "BooleanOptionalAction")
_SCALARS = {"int", "float", "str", "dict", "Dict", "Literal"}
_SERVE_FILES = "engine/arg_utils.py entrypoints/*/cli_args.py entrypoints/cli/serve.py scripts.py"


def vllm_options(root: Path) -> Iterator[DeclaredOption]:
    parsers = _trees(root / "vllm", *_SERVE_FILES.split())
    trees = [*_trees(root / "vllm", "config.py", "config/*.py"), *parsers]
    aliases = {
        ast.unparse(one.targets[0]): one.value
        for tree in trees
        for one in tree.body
        if isinstance(one, ast.Assign) and isinstance(one.value, ast.Subscript)
    }
    classes = {one.name: one for tree in trees for one in _nodes(tree, ast.ClassDef)}
    for tree in parsers:
        # `model_kwargs = get_kwargs(ModelConfig)`, then `**model_kwargs["dtype"]`
        sources = {
            ast.unparse(one.targets[0]): classes.get(ast.unparse(one.value.args[0]))
            for one in _nodes(tree, ast.Assign)
            if _calls(one.value, "get_kwargs")
        }
        subscripts = (one.value for one in _nodes(tree, ast.Subscript))
        edited = {_literal(one.slice) for one in subscripts if isinstance(one, ast.Subscript)}
        for call in filter(_is_declaration, _nodes(tree, ast.Call)):
            option = _declared(call.args, call.keywords)
            match _spread(call):
                case ast.Subscript(ast.Name(table), ast.Constant(name)):
                    annotation = _fields(sources.get(table)).get(name)
                    option = _vllm_field(option, None if name in edited else annotation, aliases)
            yield option
        for loop in _nodes(tree, ast.For):  # over the names of deprecated options
            names = (one.value for one in _nodes(loop.iter, ast.Constant))
            yield from (DeclaredOption((one,)) for one in names if str(one).startswith("--"))
        for cls in _nodes(tree, ast.ClassDef):
            for name, annotation in _fields(cls).items():
                if cls.name.endswith("FrontendArgs"):
                    option = DeclaredOption((_flag(name),))
                    yield _vllm_field(option, None if name in edited else annotation, aliases)


def _spread(call: ast.Call) -> ast.expr | None:
    """What follows `**`, if nothing beside it bears on the values."""
    given = {one.arg: one.value for one in call.keywords}
    if isinstance(table := given.get(None), ast.Dict):
        del given[None]
        given |= {
            key and _literal(key): one for key, one in zip(table.keys, table.values, strict=True)
        }
    return given.get(None) if given.keys() <= {None, "default", "dest", "help"} else None


def _vllm_field(
    option: DeclaredOption, annotation: ast.expr | None, aliases: dict[str, ast.expr]
) -> DeclaredOption:
    members = list(_members(annotation, aliases)) if annotation else []
    kinds = set(map(_kind, members))
    if not kinds or "bool" in kinds:
        nargs = 0 if kinds == {"bool"} else None
        return DeclaredOption(_with_negations(option), nargs=nargs)
    if "Literal" in kinds and kinds <= {"Literal", "dtype"}:
        return DeclaredOption(option.spellings, nargs=1, choices=_literal_choices(members))
    # Whole numbers get no type, since some may be written as `32k`.
    number = "float" if kinds == {"float"} else None
    return DeclaredOption(option.spellings, nargs=1 if kinds <= _SCALARS else None, type=number)


def sglang_options(root: Path) -> Iterator[DeclaredOption]:
    for tree in _trees(root / "sglang/srt", "server_args.py", "arg_groups/fields/*.py"):
        for call in filter(_is_declaration, _nodes(tree, ast.Call)):
            yield _declared(call.args, call.keywords)
        for cls in _nodes(tree, ast.ClassDef):
            for name, annotation in _fields(cls).items():
                match annotation:
                    case ast.Subscript(ast.Name("A"), ast.Tuple([kind, *notes])):
                        yield from _sglang_field(name, kind, notes)


def _sglang_field(name: str, kind: ast.expr, notes: list[ast.expr]) -> Iterator[DeclaredOption]:
    """Such as `tp_size: A[int, Arg(aliases=["--tensor-parallel-size"])]`."""
    calls = (one for one in notes if _calls(one, "Arg"))
    given = {one.arg: _literal(one.value) for call in calls for one in call.keywords}
    if given.get("no_cli"):
        return
    spellings = (given.get("cli_name") or _flag(name), *(given.get("aliases") or ()))
    kinds = set(map(_kind, _members(kind, {})))
    if given.keys() & {"action", "nargs", "type_parser"} or not kinds <= {*_SCALARS, "bool"}:
        yield DeclaredOption(spellings)
    elif kinds == {"bool"}:
        yield DeclaredOption(spellings, nargs=0)
    else:
        number = kinds.pop() if kinds in ({"int"}, {"float"}) else None
        yield DeclaredOption(spellings, nargs=1, type=number, choices=_texts(given.get("choices")))


def _declared(names: list[ast.expr], keywords: list[ast.keyword]) -> DeclaredOption:
    option = DeclaredOption(tuple(map(_literal, names)))
    given = {one.arg: one.value for one in keywords}
    action = ast.unparse(given["action"]).strip("'").split(".")[-1] if "action" in given else None
    if action == "BooleanOptionalAction":
        return DeclaredOption(_with_negations(option), nargs=0)
    if action in _SWITCHES:
        return replace(option, nargs=0, accumulates=action == "count")
    if None in given or action not in (None, "append"):
        return option
    kind = ast.unparse(given["type"]) if "type" in given else "str"
    choices = _literal(given["choices"]) if "choices" in given else None
    return replace(
        option,
        nargs=_literal(given["nargs"]) if "nargs" in given else 1,
        type=kind if kind in ("int", "float") else None,
        choices=_texts(choices) if kind in ("int", "str") else None,
        accumulates=action == "append",
    )


def _with_negations(option: DeclaredOption) -> tuple[str, ...]:
    negations = [f"--no-{name[2:]}" for name in option.spellings if name.startswith("--")]
    return (*option.spellings, *negations)


def _members(annotation: ast.expr, aliases: dict[str, ast.expr]) -> Iterator[ast.expr]:
    """Those of a union, less None."""
    match annotation:
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case ast.Subscript(ast.Name("Optional" | "Union" | "SkipValidation"), inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
        case ast.Name(name) if name in aliases:
            parts = [aliases[name]]
        case ast.Constant(None):
            parts = []
        case _:
            parts = []
            yield annotation
    for part in parts:
        yield from _members(part, aliases)


def _kind(member: ast.expr) -> str:
    return ast.unparse(member).partition("[")[0].split(".")[-1]


def _literal_choices(members: list[ast.expr]) -> tuple[str, ...] | None:
    values = [_literal(one.slice) for one in members if isinstance(one, ast.Subscript)]
    if not all(isinstance(one, tuple) for one in values):
        return None
    return _texts([*(value for group in values for value in group), None])


def _texts(values: object) -> tuple[str, ...] | None:
    return tuple(map(str, values)) if isinstance(values, list | tuple) else None


def _fields(cls: ast.ClassDef | None) -> dict[str, ast.expr]:
    found = (one for one in (cls.body if cls else ()) if isinstance(one, ast.AnnAssign))
    return {ast.unparse(one.target): one.annotation for one in found}


def _is_declaration(call: ast.Call) -> bool:
    names = [_literal(one) for one in call.args]
    return _calls(call, "add_argument") and bool(names) and all(names)


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and _kind(node.func) == name


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def _literal(node: ast.expr):
    try:
        return ast.literal_eval(node)
    except ValueError:
        return None


def _nodes(tree: ast.AST, kind: type) -> list:
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def _trees(folder: Path, *patterns: str) -> list[ast.Module]:
    files = (file for pattern in patterns for file in sorted(folder.glob(pattern)))
    return [ast.parse(file.read_bytes()) for file in files]
