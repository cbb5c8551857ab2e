"""The value of an expression, and assignment to a target."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from transpile.project.python.evaluation import containers
from transpile.project.python.evaluation.classes import set_attribute
from transpile.project.python.evaluation.containers import entries_of, extend, items_of
from transpile.project.python.evaluation.names import bind, look_up, resolve
from transpile.project.python.evaluation.operators import (
    as_value,
    binary,
    compare,
    computed,
    from_plain,
    truth,
)
from transpile.project.python.evaluation.outline import last_name
from transpile.project.python.evaluation.values import (
    UNKNOWN,
    Entries,
    Given,
    Items,
    Namespace,
    Opaque,
    SourceFunction,
    Value,
    alternatives,
    derived,
    join,
)
from transpile.project.python.evaluation.walk import Walk

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(walk: Walk, node: ast.expr) -> Value:
    walk.spend()
    handler = _HANDLERS.get(type(node))
    return handler(walk, node) if handler else UNKNOWN


def known(walk: Walk, node: ast.expr) -> Value:
    """The value, with an imported name looked up."""
    return resolve(walk, evaluate(walk, node))


def decide(walk: Walk, test: ast.expr) -> bool | None:
    # A package that imports lazily shows under this test where its names come from.
    return True if last_name(test) == "TYPE_CHECKING" else truth(known(walk, test))


def assign(walk: Walk, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        bind(walk, target.id, value)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(walk, target.value)
        walk.for_each(owner, lambda one: set_attribute(walk, one, target.attr, value))
    elif isinstance(target, ast.Subscript):
        whole, key = known(walk, target.value), known(walk, target.slice)
        walk.for_each(whole, lambda one: containers.set_item(walk, one, key, value))
    elif isinstance(target, ast.Starred):
        assign(walk, target.value, value)
    elif isinstance(target, ast.Tuple | ast.List):
        rows = [_unpacked(walk, one, target.elts) for one in alternatives(value)]
        for index, part in enumerate(target.elts):
            assign(walk, part, join(*(row[index] for row in rows)))


def _unpacked(walk: Walk, value: Value, targets: Sequence[ast.expr]) -> list[Value]:
    whole = items_of(walk, value)
    items = whole.items
    star = next((at for at, one in enumerate(targets) if isinstance(one, ast.Starred)), None)
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        items = [*items[:star], Items(items[star:end], walk.trail), *items[end:]]
    if whole.exact and len(items) == len(targets):
        return items
    return [join(*whole.items, UNKNOWN)] * len(targets)


def _listed(walk: Walk, nodes: Sequence[ast.expr]) -> Items:
    whole = Items([], walk.trail)
    for node in nodes:
        if isinstance(node, ast.Starred):
            extend(walk, whole, items_of(walk, evaluate(walk, node.value)))
        else:
            whole.items.append(evaluate(walk, node))
    return whole


def _sequence(walk: Walk, node: ast.List | ast.Tuple | ast.Set) -> Value:
    whole = _listed(walk, node.elts)
    whole.frozen = isinstance(node, ast.Tuple)
    return whole


def _dictionary(walk: Walk, node: ast.Dict) -> Value:
    table = Entries({}, walk.trail)
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.update(walk, table, evaluate(walk, value))
        else:
            containers.set_item(walk, table, known(walk, key), evaluate(walk, value))
    return table


def _comprehension(walk: Walk, node: _Comprehension) -> Value:
    table, whole = Entries({}, walk.trail), Items([], walk.trail)

    def produce() -> None:
        if isinstance(node, ast.DictComp):
            containers.set_item(walk, table, known(walk, node.key), evaluate(walk, node.value))
        else:
            extend(walk, whole, Items([evaluate(walk, node.elt)]))

    with walk.inside(Namespace(walk.scope.file, walk.scope, walk.trail)):
        _generate(walk, node.generators, produce)
    return table if isinstance(node, ast.DictComp) else whole


def _generate(walk: Walk, loops: Sequence[ast.comprehension], produce: Callable[[], None]) -> None:
    if not loops:
        return produce()
    source = items_of(walk, evaluate(walk, loops[0].iter))
    rest = partial(_generate, walk, loops[1:], produce)
    for item in source.items:
        assign(walk, loops[0].target, item)
        answers = {decide(walk, test) for test in loops[0].ifs}
        if source.exact and answers <= {True}:
            rest()
        elif False not in answers:
            walk.maybe(rest)


def _formatted(walk: Walk, node: ast.FormattedValue) -> Value:
    value = known(walk, node.value)
    if node.format_spec or node.conversion not in (-1, ord("s")) or isinstance(value, Items):
        return derived(value)
    return computed(str, value)


def _text(walk: Walk, node: ast.JoinedStr) -> Value:
    return computed(lambda *parts: "".join(parts), *(evaluate(walk, one) for one in node.values))


def _subscript(walk: Walk, node: ast.Subscript) -> Value:
    whole, part = known(walk, node.value), node.slice
    if not isinstance(part, ast.Slice):
        key = evaluate(walk, part)
        is_table = any(isinstance(one, Entries | Items) for one in alternatives(whole))
        return containers.get_item(walk, whole, resolve(walk, key) if is_table else key)
    bounds = [known(walk, one) if one else None for one in (part.lower, part.upper, part.step)]
    if isinstance(whole, Opaque) and bounds[1:] == [None, None]:
        if isinstance(start := bounds[0] or 0, int):
            return whole.tail(start)
    if not isinstance(whole, Items):
        return computed(lambda text, *ends: text[slice(*ends)], whole, *bounds)
    cut = items_of(walk, whole)
    ends = [one for one in bounds if one is None or isinstance(one, int)]
    cut.exact &= len(ends) == len(bounds) and ends[2] != 0
    cut.items = cut.items[slice(*ends)] if cut.exact else cut.items
    return cut


def _either_operand(walk: Walk, node: ast.BoolOp, start: int = 0) -> Value:
    if start == len(node.values) - 1:
        return evaluate(walk, node.values[start])
    first, stop = known(walk, node.values[start]), isinstance(node.op, ast.Or)
    rest = partial(_either_operand, walk, node, start + 1)
    if (answer := truth(first)) is not None:
        return first if answer == stop else rest()
    stopping = [one for one in alternatives(first) if truth(one) in (stop, None)]
    # Whatever stops an `and` is false, which decides a test such as `unknown and False`.
    return walk.either(lambda: join(*stopping) if stop else _FALSE_VALUES, rest)


_FALSE_VALUES = join(False, None, 0, "")


def _conditional(walk: Walk, node: ast.IfExp) -> Value:
    if (answer := decide(walk, node.test)) is not None:
        return evaluate(walk, node.body if answer else node.orelse)
    return walk.either(partial(evaluate, walk, node.body), partial(evaluate, walk, node.orelse))


def _comparison(walk: Walk, node: ast.Compare) -> Value:
    left, *others = (known(walk, one) for one in (node.left, *node.comparators))
    lists = (one for one in alternatives(others[0]) if isinstance(one, Items))
    walk.spend(sum(len(one.items) for one in lists) // 8)
    return UNKNOWN if others[1:] else as_value(compare(node.ops[0], left, others[0]))


def _unary(walk: Walk, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        answer = decide(walk, node.operand)
        return UNKNOWN if answer is None else not answer
    value = known(walk, node.operand)
    return binary(ast.Sub(), 0, value) if isinstance(node.op, ast.USub) else UNKNOWN


def _binary(walk: Walk, node: ast.BinOp) -> Value:
    result = binary(node.op, known(walk, node.left), known(walk, node.right))
    if isinstance(result, Items):
        walk.spend(len(result.items))
        result.born = walk.trail
    return result


def _call(walk: Walk, node: ast.Call) -> Value:
    callee = evaluate(walk, node.func)
    positional = _listed(walk, node.args)
    named = Entries({}, walk.trail)
    for keyword in node.keywords:
        if keyword.arg is None:
            added = entries_of(walk, evaluate(walk, keyword.value))
            named.entries |= added.entries
            named.open |= added.open
        elif keyword.arg != "help" or isinstance(keyword.value, ast.Name):
            named.entries[keyword.arg] = evaluate(walk, keyword.value)
        else:
            named.entries["help"] = UNKNOWN  # prose, which can be costly to put together
    keywords = {str(key): value for key, value in named.entries.items()}
    walk.line = node.lineno
    return walk.call(callee, Given(positional.items, keywords, not positional.exact, named.open))


def _named(walk: Walk, node: ast.NamedExpr) -> Value:
    value = evaluate(walk, node.value)
    assign(walk, node.target, value)
    return value


def _yield(walk: Walk, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(walk, node.value) if node.value else None
    added = Items([value]) if isinstance(node, ast.Yield) else items_of(walk, value)
    walk.scope.yielded = walk.scope.yielded or Items([], walk.scope.born)
    extend(walk, walk.scope.yielded, added)
    return UNKNOWN


_HANDLERS: dict[type, Callable[[Walk, Any], Value]] = {
    ast.Constant: lambda walk, node: from_plain(node.value),
    ast.Name: lambda walk, node: look_up(walk, node.id),
    ast.Attribute: lambda walk, node: walk.attribute(evaluate(walk, node.value), node.attr),
    ast.Call: _call,
    ast.Dict: _dictionary,
    ast.JoinedStr: _text,
    ast.FormattedValue: _formatted,
    ast.Subscript: _subscript,
    ast.BoolOp: _either_operand,
    ast.IfExp: _conditional,
    ast.Compare: _comparison,
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.NamedExpr: _named,
    ast.Lambda: lambda walk, node: SourceFunction(node, walk.scope),
    ast.Await: lambda walk, node: evaluate(walk, node.value),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
