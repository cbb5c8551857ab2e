"""Follows statements."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from transpile.project.python.evaluation.containers import extend, items_of
from transpile.project.python.evaluation.expressions import assign, decide, evaluate, known
from transpile.project.python.evaluation.names import bind, run_import, with_unseen_changes
from transpile.project.python.evaluation.operators import binary
from transpile.project.python.evaluation.outline import assigned_names, is_main_test, last_name
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Deferred,
    Items,
    Modelled,
    Namespace,
    SourceClass,
    SourceFunction,
    Value,
    join,
)
from transpile.project.python.evaluation.walk import Leave, Walk, Way


def execute(walk: Walk, block: Sequence[ast.stmt]) -> None:
    for node in block:
        walk.line = node.lineno
        if walk.scope.lazy and _put_off(walk, node):
            continue
        walk.spend()
        if handler := _HANDLERS.get(type(node)):
            handler(walk, node)


def _put_off(walk: Walk, node: ast.stmt) -> bool:
    """In a module or class that is read only for its names, do no more than bind them."""
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if len(targets) == 1 and isinstance(targets[0], ast.Name):
            name, scope = targets[0].id, walk.scope
            if name in scope.names:  # as in `name = wrap(name)`
                scope = Namespace(scope.file, scope, scope.born, {name: scope.names[name]}, True)
            bind(walk, name, Deferred(node.value, scope, name))
            return True
    elif isinstance(node, ast.If):
        if is_main_test(node) or last_name(node.test) == "TYPE_CHECKING":
            return False
        walk.either(partial(execute, walk, node.body), partial(execute, walk, node.orelse))
        return True
    elif not isinstance(node, ast.Expr | ast.For | ast.While | ast.AugAssign | ast.Assert):
        return False
    for name in assigned_names(node):
        bind(walk, name, UNKNOWN)
    return True


def _assignment(walk: Walk, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value:
        value = evaluate(walk, node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name) and not walk.scope.outer:
                value = with_unseen_changes(walk, target.id, value)
            assign(walk, target, value)


def _augmented(walk: Walk, node: ast.AugAssign) -> None:
    before, operand = known(walk, node.target), known(walk, node.value)
    if isinstance(before, Items) and not before.frozen and isinstance(node.op, ast.Add):
        extend(walk, before, items_of(walk, operand))
        return
    after = binary(node.op, before, operand)
    walk.spend(len(after.items) if isinstance(after, Items) else 0)
    if after is UNKNOWN:
        walk.escape([before], "an operator")
    assign(walk, node.target, after)


def _delete(walk: Walk, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            assign(walk, target, ABSENT)


def _if(walk: Walk, node: ast.If) -> None:
    walk.before_test(node)
    answer = decide(walk, node.test)
    if answer is None:
        walk.either(partial(execute, walk, node.body), partial(execute, walk, node.orelse))
    else:
        execute(walk, node.body if answer else node.orelse)


def _match(walk: Walk, node: ast.Match) -> None:
    subject = evaluate(walk, node.subject)
    for pattern in (one for case in node.cases for one in ast.walk(case.pattern)):
        if name := getattr(pattern, "name", None):
            bind(walk, name, join(subject, UNKNOWN))
    walk.either(*(partial(execute, walk, case.body) for case in node.cases), lambda: None)


def _for(walk: Walk, node: ast.For | ast.AsyncFor) -> None:
    source = items_of(walk, evaluate(walk, node.iter))

    def one_round(item: Value) -> None:
        assign(walk, node.target, item)
        execute(walk, node.body)

    _loop(walk, node, [partial(one_round, item) for item in source.items], source.exact)


def _while(walk: Walk, node: ast.While) -> None:
    if decide(walk, node.test) is not False:
        _loop(walk, node, [partial(execute, walk, node.body)], exact=False)


def _loop(
    walk: Walk,
    node: ast.For | ast.AsyncFor | ast.While,
    rounds: Sequence[Callable[[], None]],
    exact: bool,
) -> None:
    scope, trail, returns = walk.scope, walk.trail, len(walk.scope.returned)
    if not exact:  # one round stands for any number
        for name in assigned_names(node) & scope.names.keys():
            if not isinstance(scope.names[name], Modelled):
                scope.names[name] = join(scope.names[name], UNKNOWN)
    broken: list[dict[str, Value]] = []
    try:
        for one in rounds:
            _round(walk, one if exact else partial(walk.maybe, one), broken)
            walk.trail = trail
            if broken or len(scope.returned) > returns:
                walk.doubt()
        execute(walk, node.orelse)
        broken.append(scope.names)
    except Leave:
        if not broken:
            raise
    scope.names = walk.joined(broken)
    walk.trail = trail
    if len(scope.returned) > returns:
        walk.doubt()


def _round(walk: Walk, body: Callable[[], None], broken: list[dict[str, Value]]) -> None:
    """Raises Leave if no path goes on to the next round."""
    walk.jumps.append([])
    going_on, way = [], Way.BREAK
    try:
        body()
        going_on.append(walk.scope.names)
    except Leave as leave:
        way = leave.way
    finally:
        jumps = walk.jumps.pop()
    broken += [names for jump, names in jumps if jump is Way.BREAK]
    going_on += [names for jump, names in jumps if jump is Way.CONTINUE]
    if not going_on:
        raise Leave(way)
    walk.scope.names = walk.joined(going_on)


def _jump(walk: Walk, node: ast.Break | ast.Continue) -> None:
    way = Way.BREAK if isinstance(node, ast.Break) else Way.CONTINUE
    if walk.jumps:
        walk.jumps[-1].append((way, dict(walk.scope.names)))
        raise Leave(way)


def _return(walk: Walk, node: ast.Return) -> None:
    walk.scope.returned.append(evaluate(walk, node.value) if node.value else None)
    raise Leave(Way.RETURN)


def _raise(walk: Walk, node: ast.Raise) -> None:
    if node.exc and last_name(node.exc) == "SystemExit":
        evaluate(walk, node.exc)  # as in `raise SystemExit(main())`
    raise Leave(Way.RAISE)


def _try(walk: Walk, node: ast.Try) -> None:
    before, left = dict(walk.scope.names), None
    try:
        execute(walk, node.body)
        execute(walk, node.orelse)
    except Leave as leave:
        left = leave
    handlers = node.handlers
    if left and left.way is Way.END:
        handlers = [one for one in handlers if _catches_exit(one)]

    def unharmed() -> None:
        if left:
            raise left

    def handle(handler: ast.ExceptHandler) -> None:
        walk.scope.names = walk.joined([before, walk.scope.names])
        if handler.name:
            bind(walk, handler.name, UNKNOWN)
        execute(walk, handler.body)

    walk.either(unharmed, *(partial(handle, one) for one in handlers))
    execute(walk, node.finalbody)


def _catches_exit(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:
        return True
    return any(last_name(one) in ("SystemExit", "BaseException") for one in ast.walk(handler.type))


def _with(walk: Walk, node: ast.With | ast.AsyncWith) -> None:
    for item in node.items:
        value = evaluate(walk, item.context_expr)
        if item.optional_vars:
            # A generator that serves as a context manager gives what it yields.
            held = value.items if isinstance(value, Items) else [value, UNKNOWN]
            assign(walk, item.optional_vars, join(*held))
    execute(walk, node.body)


def _function(walk: Walk, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    bind(walk, node.name, SourceFunction(node, walk.scope))


def _class(walk: Walk, node: ast.ClassDef) -> None:
    # A base's name is looked up now, since the class may take it over.
    plain = (one.value if isinstance(one, ast.Subscript) else one for one in node.bases)
    bases = [
        evaluate(walk, one) if isinstance(one, ast.Name) else Deferred(one, walk.scope)
        for one in plain
    ]
    bind(walk, node.name, SourceClass(node, walk.scope, bases))


def _shared(walk: Walk, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        home = walk.scope.outer or walk.scope
        while home.outer and (isinstance(node, ast.Global) or name not in home.names):
            home = home.outer
        walk.scope.shared[name] = home


_HANDLERS: dict[type, Callable[[Walk, Any], object]] = {
    ast.Expr: lambda walk, node: evaluate(walk, node.value),
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.Assert: lambda walk, node: walk.before_test(node),
    ast.Match: _match,
    ast.While: _while,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.ClassDef: _class,
    **dict.fromkeys((ast.Try, getattr(ast, "TryStar", ast.Try)), _try),
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assignment),
    **dict.fromkeys((ast.For, ast.AsyncFor), _for),
    **dict.fromkeys((ast.Break, ast.Continue), _jump),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _function),
    **dict.fromkeys((ast.Import, ast.ImportFrom), run_import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _shared),
}
