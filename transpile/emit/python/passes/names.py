"""Choose a Python name for each symbol."""

from collections import Counter
from collections.abc import Set

from transpile.emit.python import tree as py
from transpile.emit.python.bundle import bundle_for
from transpile.emit.python.naming import NamePool, identifier, reserved_names, snake_case
from transpile.emit.python.plan.variable_scopes import Variables


def choose_names(module: py.LauncherModule, variables: Variables) -> None:
    body = module.body
    reserved = [one for one in py.symbols_in(body) if one.kind is py.SymbolKind.RESERVED]
    fixed = {symbol: symbol.name for symbol in (*reserved, *module.shared_with_bash)}
    helpers = py.helpers_in(body)
    taken = {*fixed.values(), *reserved_names(), *bundle_for(module.needs).names}
    taken |= helpers
    module.names = fixed | _choose(body, module.globals - fixed.keys(), module.upper_case, taken)
    taken |= set(module.names.values())
    for function in (module.main, *module.function_defs):
        own = py.symbols_in([function]).difference(module.names)
        function.names = _choose([function], own, set(), taken)


def _choose(
    code: py.Suite, symbols: Set[py.PythonSymbol], upper_case: Set[py.PythonSymbol], taken: Set[str]
) -> dict[py.PythonSymbol, str]:
    """The script's own names choose first, the most used ahead. Temporaries reuse names."""
    first: dict[py.PythonSymbol, int] = {}
    last: dict[py.PythonSymbol, int] = {}
    uses: Counter[py.PythonSymbol] = Counter()
    for place, line in enumerate(py.lines_in(code)):
        for symbol in (one.symbol for one in line if isinstance(one, py.Name)):
            if symbol in symbols:
                first.setdefault(symbol, place)
                last[symbol] = place
                uses[symbol] += 1
    names = {}
    pool = NamePool(taken)
    spellings = {one.name for one in first if one.is_from_script}
    for symbol in sorted(first, key=lambda one: -uses[one] if one.is_from_script else 0):
        is_definition = symbol.kind is py.SymbolKind.DEFINITION
        wanted = identifier(symbol.name if is_definition else snake_case(symbol.name))
        lasts = symbol.is_from_script or is_definition
        if symbol in upper_case:
            wanted = wanted.upper()
        elif symbol.is_from_script and wanted in spellings and symbol.name.isidentifier():
            wanted = symbol.name  # the script has both `data` and `DATA`, and so has the launcher
        names[symbol] = pool.take(wanted, first[symbol], None if lasts else last[symbol])
    return names
