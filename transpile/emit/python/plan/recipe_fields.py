"""What each field of a recipe is in Python: its type, its values, and how the text reads it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from transpile.emit.python import tree as py
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir import shapes
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import flat_parts, is_whole_value, lone_param
from transpile.rewrite.fold.recipes import (
    FIELD_REFERENCE,
    FieldKind,
    FieldValue,
    Fold,
    RecipeField,
    shell_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_NO_STRING = re.compile(r"(?i)-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|true|false")
_OPTION = re.compile(r"--?[A-Za-z]")
_FEWEST_LINES_OF_A_BLOCK = 3
_USED_IN_CLASS = ("field", "dict", "list")  # by the defaults of `options` and its like
_SPELLINGS = (("true", "false"), ("True", "False"))


def of_recipe(name: str, type: py.Type = py.Type.OTHER) -> py.Expr:
    return py.Attribute(py.read_of(py.RECIPE), name, type=type)


def is_of_recipe(node: py.Expr) -> bool:
    return isinstance(node, py.Attribute) and node.owner == py.Name(py.RECIPE)


def tested_field(test: py.Expr) -> py.Expr | None:
    """The optional field, if this asks whether it has a value."""
    if isinstance(test, py.BinOp) and test.operator == "is not":
        test = test.left
    return test if is_of_recipe(test) and test.type is not py.Type.BOOL else None


@dataclass(frozen=True)
class FieldPlan:
    field: RecipeField
    kind: FieldKind  # TEXT, if the text reads it in a way that its own kind does not allow
    texts: frozenset[str]  # what a read can give today

    @property
    def name(self) -> str:
        name = self.field.name
        return f"{name}_value" if name in _USED_IN_CLASS else name

    @cached_property
    def is_integer(self) -> bool:
        return bool(self.texts) and all(map(py.is_decimal, self.texts))

    @cached_property
    def is_integer_or_reference(self) -> bool:
        others = [text for text in self.texts if not py.is_decimal(text)]
        return 0 < len(others) < len(self.texts) and all(map(FIELD_REFERENCE.fullmatch, others))

    @cached_property
    def spelling(self) -> tuple[str, str] | None:
        """The words for on and off, if it holds nothing else."""
        fitting = (one for one in _SPELLINGS if self.texts and self.texts <= set(one))
        return next(fitting, None) if self.kind is FieldKind.TEXT else None

    @property
    def is_bool(self) -> bool:
        return self.kind is FieldKind.SWITCH or self.spelling is not None

    @property
    def annotation(self) -> str:
        name = "bool" if self.is_bool else "int" if self.is_integer else "str"
        name = "int | str" if self.is_integer_or_reference else name
        return f"{name} | None" if self.kind is FieldKind.OPTIONAL else name

    @cached_property
    def attribute(self) -> py.Expr:
        if self.is_bool or self.is_integer:
            return of_recipe(self.name, py.Type.BOOL if self.is_bool else py.Type.INT)
        # Beside "3e-4" an owner will write 1e-4, and False beside "True".
        is_text = not any(map(_NO_STRING.fullmatch, self.texts))
        return of_recipe(self.name, py.Type.STR if is_text else py.Type.OTHER)

    @property
    def read(self) -> py.Expr:
        """For `$recipe_x`. An optional field is read only where it has a value."""
        if self.kind is FieldKind.SWITCH:
            return py.choice(py.string("true"), self.attribute, py.EMPTY)
        if self.spelling == ("true", "false"):
            return py.choice(py.string("true"), self.attribute, py.string("false"))
        return self.attribute

    @property
    def presence(self) -> py.Expr | None:
        """The test in a guard."""
        if self.kind is FieldKind.TEXT:
            return None
        if self.is_bool or self.attribute.type is py.Type.STR:
            return self.attribute
        return py.compare(self.attribute, "is not", py.NONE)

    @property
    def shell_value(self) -> py.Expr:
        """Its text wherever it is read, for bash."""
        if self.kind is not FieldKind.OPTIONAL or self.presence is None:
            return self.read
        return py.choice(py.as_str(self.read), self.presence, py.EMPTY)

    @property
    def shape(self) -> Shape:
        shape = shapes.join_all(map(shapes.text_shape, self.texts)) if self.texts else shapes.PATH
        if not any(map(_OPTION.match, self.texts)):
            return shape
        # Its owner will make "--bf16" empty, or give it a second option.
        return replace(shapes.join(shape, shapes.text_shape(" ")), may_be_empty=True)

    def literal(self, value: FieldValue) -> py.Expr:
        text = shell_text(value)
        if self.is_bool:
            return py.boolean(text.lower() == "true")
        if self.kind is FieldKind.OPTIONAL and not text:
            return py.NONE
        if self.is_integer or (self.is_integer_or_reference and py.is_decimal(text)):
            return py.number(int(text))
        return py.Str((text,), block=text.count("\n") >= _FEWEST_LINES_OF_A_BLOCK)


def plan_field(fold: Fold, field: RecipeField, index: ScriptIndex) -> FieldPlan:
    values = [fold.value_of(recipe, field) for recipe in fold.recipes]
    values += [fold.written_value(recipe, field) for recipe in fold.recipes]
    texts = frozenset(map(shell_text, values if field.required else [*values, field.default]))
    reads = [mention.node for mention in index.of(field.variable)]
    if field.kind is FieldKind.TEXT or not all(_is_allowed(index, field, one) for one in reads):
        return FieldPlan(field, FieldKind.TEXT, texts)
    return FieldPlan(field, field.kind, texts - {""})


def tested_name(word: n.Word) -> n.Param | None:
    """The variable of `"$NAME"`."""
    param = lone_param(word)
    return param if param and is_whole_value(param) and flat_parts(word)[0][1] else None


def tested_by(command: n.Node | None, *signs: str) -> n.Param | None:
    """The variable of `[ -n "$NAME" ]`."""
    words = command.words if isinstance(command, n.Simple) else ()
    if len(words) != 4 or literal_text(words[0]) != "[" or literal_text(words[1]) not in signs:
        return None
    return tested_name(words[2])


def _is_allowed(index: ScriptIndex, field: RecipeField, read: n.Node) -> bool:
    """Is it a test of the field, or a read behind such a test?"""
    if not isinstance(read, n.Param | n.ArithName):
        return False
    if _guards(read, field) or tested_by(index.enclosing(read, n.Simple), "-n", "-z") is read:
        return True
    for holder in index.ancestors(read) if field.kind is FieldKind.OPTIONAL else ():
        if _guards(holder, field):
            return True
        if isinstance(holder, n.Branch) and len(holder.condition.commands) == 1:
            tested = tested_by(holder.condition.commands[0], "-n")
            if tested and tested.name == field.variable:
                return True
    return False


def _guards(node: n.Node, field: RecipeField) -> bool:
    return isinstance(node, n.Param) and (node.name, node.operator) == (field.variable, ":+")
