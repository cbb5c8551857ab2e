"""Spell commented-out settings and options in Python, so that they can be switched on again.

A line stays as it is unless it would work where it stands.
"""

import re
from dataclasses import replace

from transpile.emit.python import tree as py
from transpile.emit.python.naming import is_free_name, snake_case
from transpile.emit.python.plan.disabled_lines import (
    DisabledSetting,
    disabled_arguments,
    disabled_setting,
)
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.emit.python.printing.expression_printer import ExpressionPrinter
from transpile.emit.python.printing.statement_printer import print_suite
from transpile.model.ir.option_words import flat_parts, override_key, split_tokens, written_text
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_ENVIRON = py.global_name("os.environ")
_TRUTH = {"true": True, "True": True, "false": False, "False": False}


def spell_disabled_code(module: py.LauncherModule, variables: Variables) -> None:
    _Speller(module, variables, None).spell(module.constants)
    _Speller(module, variables, module.main).spell(module.main.body)


class _Speller:
    def __init__(
        self, module: py.LauncherModule, variables: Variables, function: py.FunctionDef | None
    ) -> None:
        self._variables, self._function = variables, function
        self._names = {one: module.names[one] for one in module.upper_case}
        if function:
            self._names = module.names | function.names
            self._names |= {one: "_" + self._names[one].strip("_") for one in function.unused}
        self._switches = {
            one.target.symbol
            for one in py.statements_in(module.body)
            if isinstance(one, py.Assign) and isinstance(one.target, py.Name)
            if one.value in (py.TRUE, py.FALSE)
        }
        self._has_env = "env" in py.helpers_in(module.body)
        self._position = 0  # of the comment at hand, in the script

    def spell(self, suite: py.Suite) -> None:
        for statement in py.statements_in(suite):
            if not isinstance(statement, py.CommentLine):
                py.rewrite_lines(statement, self._with_rows_spelled)
            elif (setting := disabled_setting(statement.text)) and self._is_at(statement.origin):
                if code := self._statement(setting):
                    code.comment = setting.remark
                    statement.text = "# " + print_suite([code], self._names).strip()

    def _is_at(self, origin: Span | None) -> bool:
        self._position = origin.start if origin else 0
        return origin is not None

    # Whole lines

    def _statement(self, setting: DisabledSetting) -> py.Statement | None:
        name = setting.assignment.name
        variable = self._variable(name)
        if variable and variable.split:
            return self._addition(variable, setting)
        value = self._value(setting.value)
        if value is None or setting.assignment.append:
            return None
        if variable and variable.storage is Storage.PYTHON:
            return self._assignment(variable, value, setting.exports)
        if variable or setting.exports:
            entry = py.Indexing(_ENVIRON, py.string(name))
            return py.Assign(entry, py.as_str(value)) if self._function else None
        unused = snake_case(name) if self._function else name.upper()
        is_free = unused.isidentifier() and is_free_name(unused)
        if not is_free or unused in self._names.values():
            return None
        return py.Assign(py.FixedName(unused), py.as_number(value))

    def _assignment(
        self, variable: VariablePlan, value: py.Expr, exports: bool
    ) -> py.Assign | None:
        symbol = self._symbol(variable)
        if symbol is None or variable.kind not in (Kind.STR, Kind.INT):
            return None
        if self._function:
            is_own = py.write_to(symbol) in py.names_in(self._function.body)
            if not is_own or variable.exported:  # that needs a call of `export` too
                return None
        if exports and not variable.exported:
            return None
        if symbol in self._switches:
            if value.constant not in _TRUTH:
                return None
            value = py.boolean(_TRUTH[value.constant])
        else:
            value = py.as_number(value) if variable.kind is Kind.INT else py.as_str(value)
        return py.Assign(py.write_to(symbol), value)

    def _addition(self, variable: VariablePlan, setting: DisabledSetting) -> py.Statement | None:
        """More options for a list or a table."""
        words = _added_words(setting)
        if not words or not self._function or variable.exported or not self._symbol(variable):
            return None
        if variable.kind is Kind.WORDS:
            items = self._items(words)
            target = py.write_to(variable.symbol)
            return py.AugAssign(target, "+", py.listing(items)) if items else None
        entries, table = self._entries(words, variable.table_helper), py.read_of(variable.symbol)
        if len(entries) == 1:
            return py.Assign(py.Indexing(table, entries[0].key), entries[0].value)
        update = py.method(table, "update", py.Display("{}", tuple(entries)))
        return py.ExprStatement(update) if entries else None

    # Rows of a table, a list or a call

    def _with_rows_spelled(self, node: py.Expr) -> py.Expr:
        if not isinstance(node, py.Display | py.FunctionCall) or not node.layout:
            return node
        rows = tuple(replace(row, above=self._rows(node, row.above)) for row in node.layout.rows)
        below = self._rows(node, node.layout.below)
        return replace(node, layout=replace(node.layout, rows=rows, below=below))

    def _rows(
        self, holder: py.Display | py.FunctionCall, comments: tuple[py.OwnLineComment, ...]
    ) -> tuple[py.OwnLineComment, ...]:
        return tuple(one._replace(text=self._row(holder, one) or one.text) for one in comments)

    def _row(self, holder: py.Display | py.FunctionCall, comment: py.OwnLineComment) -> str:
        setting, arguments = disabled_setting(comment.text), disabled_arguments(comment.text)
        if not self._is_at(comment.origin):
            return ""
        items: list[py.Expr] = []
        if isinstance(holder, py.FunctionCall):
            items += self._keyword(holder, setting) if setting else []
        else:
            words = list(arguments.words) if arguments else _added_words(setting)
            if holder.brackets == "[]":
                items += self._items(words)
            elif holder.brackets == "{}" and (helper := _table_helper(holder)):
                items += self._entries(words, helper)
        found = arguments or setting
        if not items or not found:
            return ""
        code = " ".join(f"{ExpressionPrinter(self._names).item_text(one)}," for one in items)
        return f"# {code}  {found.remark}".rstrip()

    def _keyword(self, call: py.FunctionCall, setting: DisabledSetting) -> list[py.Expr]:
        name, value = setting.assignment.name, self._value(setting.value)
        variable = self._variable(name)
        is_export = variable.storage is Storage.ENVIRONMENT if variable else setting.exports
        if call.function != py.Attribute(_ENVIRON, "update") or setting.assignment.append:
            return []
        given = {one.name for one in call.arguments if isinstance(one, py.Keyword)}
        # The call works out every value before it sets any.
        if value is None or not is_export or any(one.constant in given for one in value.nodes):
            return []
        return [py.Keyword(name, py.as_str(value))]

    def _items(self, words: list[n.Word]) -> list[py.Expr]:
        values = [self._value(word) for word in words]
        written = [written_text(word) for word in words]
        is_prose = any(
            first.isalpha() and second.isalpha()
            for first, second in zip(written, written[1:], strict=False)
        )
        if is_prose or any(re.search(r"[*?\[{]", text) for text in written) or None in values:
            return []
        return [py.as_str(one) for one in values if one]

    def _entries(self, words: list[n.Word], helper: str) -> list[py.KeyValue]:
        entries: list[py.KeyValue] = []
        for item in self._items(words):
            value = py.concat(item)
            name, equals, _ = value.prefix.partition("=")
            is_option = helper == "flags" and re.match(r"--?[A-Za-z]", name)
            if equals and (is_option or (helper == "overrides" and override_key(value.prefix))):
                rest = py.as_number(py.without_prefix(value, len(name + equals)))
                entries.append(py.KeyValue(py.string(name + equals * bool(is_option)), rest))
            elif is_option and value.constant:
                entries.append(py.KeyValue(value, py.TRUE))
            elif entries and entries[-1].value == py.TRUE:
                entries[-1] = py.KeyValue(entries[-1].key, py.as_number(value))
            else:
                return []
        return entries

    # Values

    def _variable(self, name: str) -> VariablePlan | None:
        found = self._variables.by_symbol.get(py.PythonSymbol(name))
        return found if found and found.mentions else None

    def _symbol(self, variable: VariablePlan) -> py.PythonSymbol | None:
        """Above `main`, a variable that changes later goes by the name of its first value."""
        symbols = (variable.symbol, variable.symbol._replace(number=1))
        return next((one for one in symbols if one in self._names), None)

    def _value(self, word: n.Word) -> py.Expr | None:
        pieces: list[str | py.Expr] = []
        for part, _ in flat_parts(word):
            if isinstance(part, n.Literal | n.Quoted):
                pieces.append(part.text)
            elif isinstance(part, n.Param) and (read := self._read(part)):
                pieces.append(read)
            else:
                return None
        return py.concat(*pieces)

    def _read(self, param: n.Param) -> py.Expr | None:
        if param.index or param.prefix or not param.name.isidentifier():
            return None
        variable = self._variable(param.name)
        if variable is None or variable.storage is Storage.ENVIRONMENT:
            return self._from_environment(param, is_mentioned=variable is not None)
        if param.operator or variable.optional or variable.kind not in (Kind.STR, Kind.INT):
            return None
        if variable.alias:
            return variable.alias if self._function else None
        symbol = self._symbol(variable)
        has_value = any(one.position < self._position for one in variable.writes)
        if symbol is None or symbol in self._switches or not has_value:
            return None
        return py.read_of(symbol, variable.type)

    def _from_environment(self, param: n.Param, is_mentioned: bool) -> py.Expr | None:
        default = self._value(param.operand) if param.operand else py.EMPTY
        if not self._function or param.operator not in ("", ":-") or default is None:
            return None
        if not (is_mentioned or param.operator or param.name in ("HOME", "PATH", "PWD", "USER")):
            return None  # another such line may be meant to set it
        name, default = py.string(param.name), py.as_str(default)
        if self._has_env:
            return py.call("env", name, *[default] * bool(param.operator))
        if param.operator:
            return py.either(py.call("os.getenv", name), default, py.Type.STR)
        return py.call("os.getenv", name, default)


def _added_words(setting: DisabledSetting | None) -> list[n.Word]:
    """Those of `NAME+=" --more"` or `NAME="$NAME --more"`."""
    if setting is None:
        return []
    words = split_tokens(setting.value)
    if setting.assignment.append:
        return words
    repeats = words and words[0].span.text.strip('"${}') == setting.assignment.name
    return words[1:] if repeats else []


def _table_helper(table: py.Display) -> str:
    keys = [one.key.prefix for one in table.items if isinstance(one, py.KeyValue)]
    if any(key.startswith("--") for key in keys):
        return "flags"
    return "overrides" if any("." in key for key in keys) else ""
