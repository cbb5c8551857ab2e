"""Keep a commented-out setting from doing the wrong thing when its owner uncomments it.

`# layers=24` would be valid Python that leaves LAYERS alone, and `# FLASH="false"` a true value.
The comment's own text always stays, behind what is added.
"""

import json
import re
from collections import ChainMap

from transpile.emit.python import tree as py
from transpile.emit.python.plan.disabled_lines import disabled_setting
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables

_PLAIN_VALUE = re.compile(r"""(?:"([^"$`\\]*)"|'([^']*)'|([\w./:,+@%=-]*))(?:\s+#.*)?\s*""")
_TRUTH = {"true": "True", "True": "True", "false": "False", "False": "False"}


def spell_disabled_settings(module: py.LauncherModule, variables: Variables) -> None:
    switches = {
        one.target.symbol
        for one in py.statements_in(module.body)
        if isinstance(one, py.Assign) and isinstance(one.target, py.Name)
        if one.value in (py.TRUE, py.FALSE)
    }
    settings = {one: module.names[one] for one in module.upper_case}
    scopes = [(module.constants, [settings])]
    for function in (module.main, *module.function_defs):
        scopes.append((function.body, [function.names, module.names, settings]))
    for suite, layers in scopes:
        comments = [one for one in py.statements_in(suite) if isinstance(one, py.CommentLine)]
        names = dict(ChainMap(*layers)) if comments else {}
        symbols = {symbol.name: symbol for symbol in names if symbol.is_from_script}
        for line in comments:
            setting = disabled_setting(line.text)
            # With `export` in front, it is no Python and so fails loudly.
            if setting and not setting.exports and (symbol := symbols.get(setting.name)):
                variable = variables.by_symbol.get(symbol)
                is_scalar = variable is not None and variable.kind in (Kind.STR, Kind.INT)
                value = _python_value(line.text, symbol in switches) if is_scalar else None
                line.text = _spelled(line.text, setting.name, names[symbol], value)


def _python_value(comment: str, is_switch: bool) -> str | None:
    head, _, written = comment.partition("=")
    found = _PLAIN_VALUE.fullmatch(written)
    if found is None or head.endswith("+"):
        return None
    text = "".join(filter(None, found.groups()))
    if is_switch:
        return _TRUTH.get(text)
    return text if re.fullmatch(r"0|-?[1-9][0-9]*", text) else json.dumps(text, ensure_ascii=False)


def _spelled(comment: str, old_name: str, name: str, value: str | None) -> str:
    if value is None:
        return comment if name == old_name else f"{comment}  (now {name})"
    is_python_already = name == old_name and comment.partition("=")[2].startswith(value)
    return comment if is_python_already else f"# {name} = {value}  {comment}"
