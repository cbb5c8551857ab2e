"""Say in a commented-out setting what its variable is called now."""

from transpile.emit.python import tree as py
from transpile.emit.python.plan.disabled_lines import disabled_setting
from transpile.emit.python.plan.variable_scopes import Variables


def mark_renamed_settings(module: py.LauncherModule, variables: Variables) -> None:
    """Uncommented as it is, `# layers=24` would be valid Python that leaves LAYERS alone."""
    settings = _script_names({one: module.names[one] for one in module.upper_case})
    _mark(module.constants, settings)
    for function in (module.main, *module.function_defs):
        _mark(function.body, settings | _script_names(module.names | function.names))


def _script_names(names: dict[py.PythonSymbol, str]) -> dict[str, str]:
    return {symbol.name: name for symbol, name in names.items() if symbol.is_from_script}


def _mark(suite: py.Suite, names: dict[str, str]) -> None:
    for line in py.statements_in(suite):
        if isinstance(line, py.CommentLine) and (setting := disabled_setting(line.text)):
            if names.get(setting.name, setting.name) != setting.name:
                line.text += f"  (now {names[setting.name]})"
