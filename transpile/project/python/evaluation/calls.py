"""Follows a call into its function or class."""

import ast
from dataclasses import replace

from transpile.project.python.evaluation import classes
from transpile.project.python.evaluation.containers import call_method
from transpile.project.python.evaluation.names import resolve, settled
from transpile.project.python.evaluation.standard_library import FUNCTIONS
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Bound,
    Deferred,
    Entries,
    Given,
    Imported,
    Instance,
    Items,
    Namespace,
    Native,
    SourceClass,
    SourceFunction,
    Thing,
    Unread,
    Value,
    alternatives,
    join,
    or_else,
)
from transpile.project.python.evaluation.walk import Leave, Walk, Way

_DEEPEST_CALL = 24
_DEEPEST_RECURSION = 3


def call(walk: Walk, callee: Value, given: Given) -> Value:
    return walk.for_each(resolve(walk, callee), lambda one: _call_one(walk, one, given))


def _call_one(walk: Walk, callee: Value, given: Given) -> Value:
    if isinstance(callee, SourceFunction):
        return _call_function(walk, callee, given)
    if isinstance(callee, SourceClass):
        return _construct(walk, callee, given)
    if isinstance(callee, Native):
        return callee.call(given)
    if isinstance(callee, Bound):
        first = callee.given
        whole = Given(
            first.positional + given.positional,
            first.named | given.named,
            first.loose or given.loose,
            first.open or given.open,
        )
        return call(walk, callee.function, whole)
    if isinstance(callee, Unread):
        return _call_member(walk, callee, given)
    if isinstance(callee, Instance) and callee.kind:
        return call(walk, walk.attribute(callee, "__call__"), given)
    if isinstance(callee, Imported):
        if model := FUNCTIONS.get(callee.name):
            return model(walk, given)
        return walk.call_unknown(callee.name, given)
    if callee is None and walk.trail:
        raise Leave(Way.RAISE)
    return walk.call_unknown("a function that is not known", given)


def _call_member(walk: Walk, callee: Unread, given: Given) -> Value:
    owner, name = callee.owner, callee.name
    if isinstance(owner, Items | Entries | str):
        return call_method(walk, owner, name, given)
    if isinstance(owner, Native) and owner.blank and given.positional:
        # `Base.method(self, ...)`
        if isinstance(own := given.positional[0], Instance) and own.base:
            rest = replace(given, positional=given.positional[1:])
            return call(walk, own.base.attribute(name), rest)
    if isinstance(owner, Thing) and (method := owner.method(name)):
        return method(given)
    walk.escape([owner], name)
    return join(walk.call_unknown(name, given), callee.derived())


def _construct(walk: Walk, kind: SourceClass, given: Given) -> Value:
    if model := walk.model_of(f"{kind.scope.file.stem}.{kind.node.name}"):
        return call(walk, model, given)
    made = Instance(kind, born=walk.trail)
    for base in classes.lineage(walk, kind):
        if isinstance(base, SourceClass):
            base = walk.model_of(f"{base.scope.file.stem}.{base.node.name}")
        if isinstance(base, Native) and base.blank and not made.base:
            made.base = base.blank(made)
    if made.base or classes.class_member(walk, kind, "__init__") is not ABSENT:
        call(walk, walk.attribute(made, "__init__"), given)
        return made
    if not classes.has_all_source(walk, kind):
        walk.escape(given.values(), f"a base of {kind.node.name}")
    # Without `__init__`, the arguments are the fields of a dataclass or the like.
    made.attributes |= {name: given.get(name) for name in given.named}
    if given.positional or given.open:
        for position, name in enumerate(classes.fields_of(walk, kind)[0]):
            if position < len(given.positional) or given.loose or given.open:
                made.attributes[name] = given.get(name, position)
    if classes.class_member(walk, kind, "__post_init__") is not ABSENT:
        call(walk, walk.attribute(made, "__post_init__"), Given())
    return made


def _call_function(walk: Walk, function: SourceFunction, given: Given) -> Value:
    node = function.node
    if len(walk.calls) >= _DEEPEST_CALL or walk.calls.count(node) >= _DEEPEST_RECURSION:
        walk.escape([function], "a call that is nested too deeply")
        return walk.call_unknown(getattr(node, "name", "a lambda"), given)
    if not function.decorated and getattr(node, "decorator_list", None):
        walk.calls.append(node)  # a decorator may call the function in turn
        try:
            decorated = _decorated(walk, function)
        finally:
            walk.calls.pop()
        return call(walk, decorated, given)
    scope = Namespace(function.scope.file, function.scope, walk.trail, owner=function.scope.owner)
    scope.receiver = given.positional[0] if given.positional else UNKNOWN
    scope.names = _parameters(walk, function, given)
    walk.calls.append(node)
    jumps, walk.jumps = walk.jumps, []
    try:
        with walk.inside(scope):
            if isinstance(node, ast.Lambda):
                return walk.evaluate(node.body)
            walk.execute(node.body)
            scope.returned.append(None)
    except Leave:
        if not scope.returned:
            raise
    finally:
        walk.calls.pop()
        walk.jumps = jumps
    return scope.yielded or join(*scope.returned)


def _decorated(walk: Walk, function: SourceFunction) -> Value:
    """A decorator without source is taken to leave the function as it is."""
    result: Value = replace(function, decorated=True)
    for node in reversed(getattr(function.node, "decorator_list", ())):
        decorator = resolve(walk, settled(walk, Deferred(node, function.scope)))
        if isinstance(decorator, SourceFunction | SourceClass | Bound | Native):
            wrapped = alternatives(call(walk, decorator, Given([result])))
            callables = SourceFunction | Bound | Instance
            result = join(*(one if isinstance(one, callables) else result for one in wrapped))
    return result


def _parameters(walk: Walk, function: SourceFunction, given: Given) -> dict[str, Value]:
    declared = function.node.args
    by_position = [*declared.posonlyargs, *declared.args]
    defaults = [None] * (len(by_position) - len(declared.defaults)) + list(declared.defaults)
    names: dict[str, Value] = {}
    pairs = zip(
        [*by_position, *declared.kwonlyargs], [*defaults, *declared.kw_defaults], strict=True
    )
    for position, (parameter, default) in enumerate(pairs):
        fallback = Deferred(default, function.scope) if default else UNKNOWN
        place = position if position < len(by_position) else None
        names[parameter.arg] = or_else(given.get(parameter.arg, place, ABSENT), fallback)
    if given.loose and function.scope.owner and by_position and given.positional:
        names[by_position[0].arg] = given.positional[0]  # `self`
    if declared.kwarg:
        others = {key: one for key, one in given.named.items() if key not in names}
        names[declared.kwarg.arg] = Entries(dict(others.items()), walk.trail, given.open)
    if declared.vararg:
        skipped = bool(function.scope.owner) if given.loose else len(by_position)
        rest = given.positional[skipped:]
        names[declared.vararg.arg] = Items(rest, walk.trail, not given.loose, frozen=True)
    return names
