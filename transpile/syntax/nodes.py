"""The syntax tree. Nodes compare by identity, so they serve as keys for facts about them.

A parsed tree is never changed. The classes are not frozen only because that would make parsing
slower by a fifth.
"""

from __future__ import annotations

from dataclasses import dataclass

from transpile.syntax.source import Source, Span


@dataclass(slots=True, eq=False)
class Node:
    span: Span


@dataclass(slots=True, eq=False)
class Comment(Node):
    text: str  # with its "#"


# Words


@dataclass(slots=True, eq=False)
class Literal(Node):
    """Plain text, less line continuations. Inside double quotes, escapes are resolved too."""

    text: str


@dataclass(slots=True, eq=False)
class Quoted(Node):
    """Text that is safe from all expansion."""

    text: str  # the value, escapes resolved
    style: str  # "'", "$'" or a backslash


@dataclass(slots=True, eq=False)
class DoubleQuoted(Node):
    parts: tuple[Part, ...]


@dataclass(slots=True, eq=False)
class Tilde(Node):
    """A `~` or `~user` in a place where bash expands it."""

    user: str


@dataclass(slots=True, eq=False)
class Param(Node):
    """`$name` or `${...}`.

    The operator is "" or one of `:- - := = :+ + :? ? # ## % %% / // /# /% ^ ^^ , ,,`, `:` for a
    slice, or `@` and a letter. In the operand of a default (`- = + ?`) inside double quotes,
    Literal follows the rules of double quotes; in a pattern it is live pattern text.
    """

    name: str  # a variable, digits, or one of @ * # ? $ ! - _
    braced: bool = False
    index: Subscript | None = None
    prefix: str = ""  # "#" for a length, "!" for indirection or an array's keys
    operator: str = ""
    operand: Word | None = None
    replacement: Word | None = None
    offset: Arith | None = None
    length: Arith | None = None


@dataclass(slots=True, eq=False)
class NamesWithPrefix(Node):
    """`${!prefix@}` or `${!prefix*}`."""

    prefix: str
    joined: bool


@dataclass(slots=True, eq=False)
class BadExpansion(Node):
    """An expansion that bash accepts while parsing and rejects when it gets there."""


@dataclass(slots=True, eq=False)
class Placeholder(BadExpansion):
    """An unquoted `<data path>` or `{{ name }}`, to be filled in. Only `parse_draft` makes it."""


@dataclass(slots=True, eq=False)
class CommandSub(Node):
    body: Block
    backticks: bool = False


@dataclass(slots=True, eq=False)
class ArithSub(Node):
    expression: Arith


@dataclass(slots=True, eq=False)
class ProcessSub(Node):
    direction: str  # "<" or ">"
    body: Block


Expansion = Tilde | Param | NamesWithPrefix | BadExpansion | CommandSub | ArithSub | ProcessSub
Part = Literal | Quoted | DoubleQuoted | Expansion


@dataclass(slots=True, eq=False)
class Word(Node):
    parts: tuple[Part, ...]


@dataclass(slots=True, eq=False)
class Subscript(Node):
    """The text in `[...]`, read both ways: only the array's kind says which reading holds."""

    key: Word
    position: Arith | None  # None for @ and *

    @property
    def every(self) -> bool:
        return self.position is None


# Arithmetic. Parentheses leave no node.


@dataclass(slots=True, eq=False)
class Number(Node):
    value: int


@dataclass(slots=True, eq=False)
class ArithName(Node):
    """A variable named without `$`."""

    name: str
    index: Subscript | None = None


@dataclass(slots=True, eq=False)
class ArithWord(Node):
    """An operand whose text is expanded first: `$N`, `${N}000`, `10#$N`, `$(nproc)`."""

    word: Word


@dataclass(slots=True, eq=False)
class ArithText(Node):
    """A whole expression with no tree: it is malformed, or an expansion supplies an operator."""

    word: Word


@dataclass(slots=True, eq=False)
class Unary(Node):
    operator: str  # + - ! ~
    operand: Arith


@dataclass(slots=True, eq=False)
class Binary(Node):
    operator: str  # also && || and the comma
    left: Arith
    right: Arith


@dataclass(slots=True, eq=False)
class Ternary(Node):
    condition: Arith
    then: Arith
    otherwise: Arith


@dataclass(slots=True, eq=False)
class ArithAssign(Node):
    operator: str  # = += -= ...
    target: ArithName
    value: Arith


@dataclass(slots=True, eq=False)
class Increment(Node):
    operator: str  # ++ or --
    target: ArithName
    postfix: bool


Arith = (
    Number | ArithName | ArithWord | ArithText | Unary | Binary | Ternary | ArithAssign | Increment
)


# The inside of [[ ]]. Parentheses leave no node, and a lone word is a UnaryTest with -n.


@dataclass(slots=True, eq=False)
class UnaryTest(Node):
    operator: str
    operand: Word


@dataclass(slots=True, eq=False)
class BinaryTest(Node):
    operator: str
    left: Word
    right: Word


@dataclass(slots=True, eq=False)
class NotTest(Node):
    operand: Test


@dataclass(slots=True, eq=False)
class LogicalTest(Node):
    operator: str  # && or ||
    left: Test
    right: Test


Test = UnaryTest | BinaryTest | NotTest | LogicalTest


# Commands


@dataclass(slots=True, eq=False)
class Element(Node):
    """One entry of an array literal."""

    value: Word
    index: Subscript | None = None


@dataclass(slots=True, eq=False)
class ArrayLiteral(Node):
    elements: tuple[Element, ...]


@dataclass(slots=True, eq=False)
class Assignment(Node):
    name: str
    value: Word | ArrayLiteral
    append: bool = False
    index: Subscript | None = None


@dataclass(slots=True, eq=False)
class Heredoc(Node):
    """The lines of a here-document with its closing line; they lie past the command's span."""

    parts: tuple[Part, ...]  # as inside double quotes; the tabs that <<- strips are gone
    quoted: bool
    closed: bool = True  # False if it runs to the end of the text


@dataclass(slots=True, eq=False)
class Redirect(Node):
    operator: str  # < > >> >| <> <& >& &> &>> << <<- <<<
    target: Word
    descriptor: str = ""  # digits, or {name}
    # Filled by the parser when it reaches the end of the line.
    heredoc: Heredoc | None = None


@dataclass(slots=True, eq=False)
class Simple(Node):
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...] = ()


@dataclass(slots=True, eq=False)
class Declaration(Node):
    """export, local, declare, typeset or readonly, whose assignments are not split."""

    builtin: str
    items: tuple[Word | Assignment, ...]
    assignments: tuple[Assignment, ...] = ()  # those ahead of the builtin
    redirects: tuple[Redirect, ...] = ()


@dataclass(slots=True, eq=False)
class Pipeline(Node):
    """Two or more commands, or fewer with `!` or `time`."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]  # | or |&, after each command but the last
    negated: bool = False
    timed: bool = False


@dataclass(slots=True, eq=False)
class AndOr(Node):
    """A chain that groups from the left."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]  # && or ||, after each command but the last


@dataclass(slots=True, eq=False)
class Background(Node):
    command: Command


@dataclass(slots=True, eq=False)
class Block(Node):
    commands: tuple[Command, ...]


@dataclass(slots=True, eq=False)
class Group(Node):
    body: Block


@dataclass(slots=True, eq=False)
class Subshell(Node):
    body: Block


@dataclass(slots=True, eq=False)
class Branch(Node):
    """From `if` or `elif` to the end of its body."""

    condition: Block
    body: Block


@dataclass(slots=True, eq=False)
class If(Node):
    branches: tuple[Branch, ...]
    otherwise: Block | None = None
    else_keyword: Span | None = None


@dataclass(slots=True, eq=False)
class CaseArm(Node):
    patterns: tuple[Word, ...]
    body: Block
    terminator: str  # ;; ;& ;;& or nothing


@dataclass(slots=True, eq=False)
class Case(Node):
    subject: Word
    arms: tuple[CaseArm, ...]


@dataclass(slots=True, eq=False)
class For(Node):
    name: str
    words: tuple[Word, ...] | None  # None without `in`
    body: Block
    select: bool = False


@dataclass(slots=True, eq=False)
class ArithFor(Node):
    start: Arith | None
    condition: Arith | None
    step: Arith | None
    body: Block


@dataclass(slots=True, eq=False)
class While(Node):
    condition: Block
    body: Block
    until: bool = False


@dataclass(slots=True, eq=False)
class ArithCommand(Node):
    expression: Arith


@dataclass(slots=True, eq=False)
class Conditional(Node):
    test: Test


@dataclass(slots=True, eq=False)
class Function(Node):
    name: str
    body: Command


@dataclass(slots=True, eq=False)
class Coproc(Node):
    name: str
    command: Command


@dataclass(slots=True, eq=False)
class Redirected(Node):
    """A compound command with redirections."""

    command: Command
    redirects: tuple[Redirect, ...]


Command = (
    Simple
    | Declaration
    | Pipeline
    | AndOr
    | Background
    | Group
    | Subshell
    | If
    | Case
    | For
    | ArithFor
    | While
    | ArithCommand
    | Conditional
    | Function
    | Coproc
    | Redirected
)


@dataclass(slots=True, eq=False)
class Script(Node):
    body: Block
    comments: tuple[Comment, ...]  # all of them, in order, the shebang included

    @property
    def source(self) -> Source:
        return self.span.source
