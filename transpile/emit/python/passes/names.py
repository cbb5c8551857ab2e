"""Choose a Python name for each symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Set

from transpile.emit.python.bundle import bundle_for
from transpile.emit.python.naming import NamePool, identifier, reserved_names, snake_case
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.expressions import Name
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import Suite, helpers_in, lines_in, symbols_in
from transpile.emit.python.tree.symbols import RESERVED, PythonSymbol, SymbolKind


def choose_names(module: LauncherModule, variables: Variables) -> None:
    body = module.body
    fixed = {symbol: symbol.name for symbol in (*RESERVED, *module.shared_with_bash)}
    helpers = helpers_in(body)
    taken = {*fixed.values(), *reserved_names(), *bundle_for(helpers | module.features).names}
    taken |= helpers
    module.names = fixed | _choose(body, module.globals - fixed.keys(), module.upper_case, taken)
    taken |= set(module.names.values())
    for function in (module.main, *module.function_defs):
        own = symbols_in([function]).difference(module.names)
        function.names = _choose([function], own, set(), taken)


def _choose(
    code: Suite, symbols: Set[PythonSymbol], upper_case: Set[PythonSymbol], taken: Set[str]
) -> dict[PythonSymbol, str]:
    """The script's own names choose first, the most used ahead. Temporaries reuse names."""
    first: dict[PythonSymbol, int] = {}
    last: dict[PythonSymbol, int] = {}
    uses: Counter[PythonSymbol] = Counter()
    for place, line in enumerate(lines_in(code)):
        for symbol in (one.symbol for one in line if isinstance(one, Name)):
            if symbol in symbols:
                first.setdefault(symbol, place)
                last[symbol] = place
                uses[symbol] += 1
    names = {}
    pool = NamePool(taken)
    for symbol in sorted(first, key=lambda one: -uses[one] if one.is_from_script else 0):
        is_definition = symbol.kind is SymbolKind.DEFINITION
        wanted = identifier(symbol.name if is_definition else snake_case(symbol.name))
        lasts = symbol.is_from_script or is_definition
        names[symbol] = pool.take(
            wanted.upper() if symbol in upper_case else wanted,
            first[symbol],
            None if lasts else last[symbol],
        )
    return names
