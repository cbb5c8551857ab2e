"""Parses lists, pipelines and compound commands."""

from __future__ import annotations

import re
from collections.abc import Callable

from transpile.syntax import arithmetic, conditions, quoting, redirects, simple
from transpile.syntax.nodes import (
    AndOr,
    ArithCommand,
    ArithFor,
    Background,
    Block,
    Branch,
    Case,
    CaseArm,
    Command,
    Conditional,
    Coproc,
    For,
    Function,
    Group,
    If,
    Pipeline,
    Redirect,
    Redirected,
    Simple,
    Subshell,
    While,
    Word,
)
from transpile.syntax.scanner import CLOSERS, NAME, WORD_END, Scanner, across, joined, one_of
from transpile.syntax.source import Span

_OPENERS = ("{", "[[", "if", "case", "for", "select", "while", "until")
_OTHERS = ("!", "time", "function", "coproc", "in", "]]")
_KEYWORD = re.compile(one_of(*_OPENERS, *CLOSERS, *_OTHERS) + WORD_END)
_AND_OR = re.compile(one_of("&&", "||"))
_PIPE = re.compile(rf"(?!{one_of('||')}){one_of('|', '|&')}")
_ARM_END = re.compile(one_of(";;", ";&", ";;&"))
_TIME_OPTIONS = re.compile(rf"(?:[ \t]+-p{WORD_END})?(?:[ \t]+--{WORD_END})?")
_EMPTY_PARENTHESES = re.compile(r"\((?:[ \t]|\\\n)*\)")
_COPROC_NAME = re.compile(rf"{NAME}(?=[ \t]*\(|[ \t]+{one_of(*_OPENERS)}{WORD_END})")


def read_program(s: Scanner) -> Block:
    """Read to the end of the text."""
    body = read_block(s)
    if s.peek():
        raise s.unexpected()
    redirects.read_heredocs(s)
    return body


def read_block(s: Scanner) -> Block:
    """Read commands up to whatever cannot begin or continue one."""
    s.descend()
    start = s.pos
    commands: list[Command] = []
    while (char := redirects.skip_lines(s)) not in ("", ")", ";"):
        if s.look(_KEYWORD) in CLOSERS:
            break
        command = _read_and_or(s)
        char = s.peek()
        if char == "&":
            s.pos += 1
            command = Background(Span(s.source, command.span.start, s.offsets[s.pos]), command)
        elif char == ";" and not s.look(_ARM_END):
            s.pos += 1
        elif char != "\n":
            commands.append(command)
            break
        commands.append(command)
    s.ascend()
    span = across(commands[0], commands[-1]) if commands else s.span(start, start)
    return Block(span, tuple(commands))


def _read_and_or(s: Scanner) -> Command:
    commands = [_read_pipeline(s)]
    operators: list[str] = []
    while operator := s.read(_AND_OR):
        operators.append(operator)
        redirects.skip_lines(s)
        commands.append(_read_pipeline(s))
    if not operators:
        return commands[0]
    return AndOr(across(commands[0], commands[-1]), tuple(commands), tuple(operators))


def _read_pipeline(s: Scanner) -> Command:
    start = end = s.pos
    negated = timed = False
    while (keyword := s.look(_KEYWORD)) == "time" or (keyword == "!" and not negated):
        s.read(_KEYWORD)
        if keyword == "time":
            s.read(_TIME_OPTIONS)
        negated, timed, end = negated or keyword == "!", timed or keyword == "time", s.pos
        if s.skip_blanks() in ("", "\n", ";") and not s.look(_ARM_END):
            return Pipeline(s.span(start, end), (), (), negated, timed)
    if keyword == "!":
        s.descend()
        first = _read_pipeline(s)
        s.ascend()
    else:
        first = _read_command(s, keyword)
    commands = [first]
    operators: list[str] = []
    while s.skip_blanks() == "|" and (operator := s.read(_PIPE)):
        operators.append(operator)
        redirects.skip_lines(s)
        commands.append(_read_command(s, s.look(_KEYWORD)))
    if not (operators or negated or timed):
        return commands[0]
    span = Span(s.source, s.offsets[start], commands[-1].span.end)
    return Pipeline(span, tuple(commands), tuple(operators), negated, timed)


def _read_command(s: Scanner, keyword: str) -> Command:
    start = s.pos
    if keyword in _OPENERS or s.peek() == "(":
        if keyword:
            s.read(_KEYWORD)
        return _with_redirects(s, _COMPOUND[keyword](s, keyword, start))
    if keyword == "function":
        s.read(_KEYWORD)
        name = quoting.require_word(s, "a function name")
        s.skip_blanks()
        s.read(_EMPTY_PARENTHESES)
        return _read_function(s, name, start)
    if keyword == "coproc":
        return _read_coproc(s)
    if keyword not in ("", "time"):
        raise s.unexpected("a command")
    command = simple.read_simple(s)
    if s.peek() != "(":
        return command
    if isinstance(command, Simple) and not (command.assignments or command.redirects):
        if len(command.words) == 1 and s.read(_EMPTY_PARENTHESES):
            return _read_function(s, command.words[0], start)
    raise s.unexpected()


def _with_redirects(s: Scanner, command: Command) -> Command:
    found: list[Redirect] = []
    while s.skip_blanks() and (redirect := redirects.read_redirect(s)):
        found.append(redirect)
    if not found:
        return command
    if s.look(_KEYWORD):  # after a redirection's word, a keyword is only a word
        raise s.unexpected("`;` or a new line")
    return Redirected(across(command, found[-1]), command, tuple(found))


def _read_function(s: Scanner, name: Word, start: int) -> Function:
    char = redirects.skip_lines(s)
    keyword = s.look(_KEYWORD)
    if char != "(" and keyword not in _OPENERS:
        raise s.unexpected("the function's body in `{ }`")
    body = _read_command(s, keyword)
    return Function(Span(s.source, s.offsets[start], body.span.end), joined(name.span.text), body)


def _read_coproc(s: Scanner) -> Coproc:
    start = s.pos
    s.read(_KEYWORD)
    s.skip_blanks()
    name = "" if s.look(_KEYWORD) else s.read(_COPROC_NAME)
    s.skip_blanks()
    keyword = s.look(_KEYWORD)
    if keyword in ("coproc", "function"):
        raise s.unexpected("a command")
    command = _read_command(s, keyword)
    return Coproc(Span(s.source, s.offsets[start], command.span.end), name or "COPROC", command)


def _take_keyword(s: Scanner, keyword: str) -> bool:
    return s.look(_KEYWORD) == keyword and bool(s.read(_KEYWORD))


def _expect(s: Scanner, keyword: str, opener: str, start: int) -> None:
    at = s.pos
    if not _take_keyword(s, keyword):
        raise s.missing(keyword, opener, start)
    s.shared.blocks.append((s.span(start, start + len(opener)), s.span(at)))


def _read_body(s: Scanner) -> Block:
    """A block that may not be empty. At the end of the file, the caller reports what is open."""
    body = read_block(s)
    if not body.commands and s.peek():
        raise s.unexpected("a command")
    return body


def _read_parenthesised(s: Scanner, keyword: str, start: int) -> Command:
    s.pos += 1
    if expression := arithmetic.read_double_parenthesised(s, start):
        return ArithCommand(s.span(start), expression)
    body = _read_body(s)
    if not s.take(")"):
        raise s.missing(")", "(", start)
    return Subshell(s.span(start), body)


def _read_group(s: Scanner, keyword: str, start: int) -> Command:
    body = _read_body(s)
    _expect(s, "}", keyword, start)
    return Group(s.span(start), body)


def _read_conditional(s: Scanner, keyword: str, start: int) -> Command:
    test = conditions.read_test(s, start)
    return Conditional(s.span(start), test)


def _read_if(s: Scanner, keyword: str, start: int) -> Command:
    branches: list[Branch] = []
    at = start
    while not branches or _take_keyword(s, "elif"):
        condition = _read_body(s)
        _expect(s, "then", "elif" if branches else "if", at)
        body = _read_body(s)
        branches.append(Branch(Span(s.source, s.offsets[at], body.span.end), condition, body))
        at = s.pos
    otherwise = else_keyword = None
    if _take_keyword(s, "else"):
        else_keyword = s.span(at)
        otherwise = _read_body(s)
    _expect(s, "fi", keyword, start)
    return If(s.span(start), tuple(branches), otherwise, else_keyword)


def _read_while(s: Scanner, keyword: str, start: int) -> Command:
    condition = _read_body(s)
    _expect(s, "do", keyword, start)
    body = _read_body(s)
    _expect(s, "done", keyword, start)
    return While(s.span(start), condition, body, keyword == "until")


def _read_for(s: Scanner, keyword: str, start: int) -> Command:
    s.skip_blanks()
    if keyword == "for" and s.take("(("):
        first, condition, step = (arithmetic.read_loop_clause(s, end) for end in (";", ";", "))"))
        body = _read_loop_body(s, keyword, start)
        return ArithFor(s.span(start), first, condition, step, body)
    name = joined(quoting.require_word(s, f"a variable name after `{keyword}`").span.text)
    words = None
    if s.skip_blanks() != ";":
        if redirects.skip_lines(s) == ";":
            raise s.missing("do", keyword, start)
        if _take_keyword(s, "in"):
            listed: list[Word] = []
            while s.skip_blanks() not in ("", "\n", ";"):
                listed.append(quoting.require_word(s, "a word or `; do`"))
            words = tuple(listed)
    body = _read_loop_body(s, keyword, start)
    return For(s.span(start), name, words, body, keyword == "select")


def _read_loop_body(s: Scanner, keyword: str, start: int) -> Block:
    s.skip_blanks()
    s.take(";")
    redirects.skip_lines(s)
    braced = _take_keyword(s, "{")
    if not braced:
        _expect(s, "do", keyword, start)
    body = _read_body(s)
    _expect(s, "}" if braced else "done", keyword, start)
    return body


def _read_case(s: Scanner, keyword: str, start: int) -> Command:
    subject = quoting.require_word(s, "a word after `case`")
    redirects.skip_lines(s)
    _expect(s, "in", keyword, start)
    arms: list[CaseArm] = []
    while redirects.skip_lines(s) and s.look(_KEYWORD) != "esac":
        arms.append(_read_arm(s))
        if not arms[-1].terminator:
            break
    _expect(s, "esac", keyword, start)
    return Case(s.span(start), subject, tuple(arms))


def _read_arm(s: Scanner) -> CaseArm:
    start = s.pos
    s.take("(")
    patterns = [quoting.require_word(s, "a pattern or `esac`")]
    while s.skip_blanks() == "|":
        s.pos += 1
        patterns.append(quoting.require_word(s, "a pattern"))
    if not s.take(")"):
        raise s.unexpected("`)` after the pattern")
    body = read_block(s)
    terminator = s.read(_ARM_END)
    end = s.offsets[s.pos] if terminator else body.span.end
    return CaseArm(Span(s.source, s.offsets[start], end), tuple(patterns), body, terminator)


_COMPOUND: dict[str, Callable[[Scanner, str, int], Command]] = {
    "": _read_parenthesised,
    "{": _read_group,
    "[[": _read_conditional,
    "if": _read_if,
    "case": _read_case,
    "for": _read_for,
    "select": _read_for,
    "while": _read_while,
    "until": _read_while,
}
