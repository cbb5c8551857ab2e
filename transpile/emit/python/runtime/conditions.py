"""The `test` builtin and its file operators."""

from __future__ import annotations

import os
import re
import stat

from transpile.emit.python.runtime.arithmetic import number
from transpile.emit.python.runtime.splitting import words
from transpile.emit.python.runtime.state import STATE, complain
from transpile.emit.python.runtime.variables import lookup

_UNARY = re.compile(r"-[abcdefghknoprstuvwxzGLNORS]")
_BINARY = re.compile(r"==?|!=|<|>|-(eq|ne|lt|le|gt|ge|nt|ot|ef)")


def compare_words(a: str, sign: str, b: str) -> bool:
    """`[ $a = $b ]` without quotes: true if both are empty, else each must be one word."""
    left, right = words(a), words(b)
    if len(left) == len(right) == 1:
        return left != right if sign == "!=" else left == right
    return not left and not right


def has_content(path: str) -> bool:
    """Whether the file exists and is not empty."""
    return os.path.exists(path) and os.path.getsize(path) > 0


def file_test(operator: str, path: object) -> bool:
    """One of test's questions about a file, such as -s or -x."""
    path = str(path)
    if operator == "-t":
        return path.isdecimal() and os.isatty(int(path))
    if operator in ("-r", "-w", "-x"):
        return os.access(path, {"-r": os.R_OK, "-w": os.W_OK, "-x": os.X_OK}[operator])
    try:
        info = os.lstat(path) if operator in ("-h", "-L") else os.stat(path)
    except OSError:
        return False
    kinds = {"-f": "-", "-h": "l", "-L": "l", "-S": "s"}
    answers = {
        "-a": True,
        "-e": True,
        "-s": info.st_size > 0,
        "-u": info.st_mode & stat.S_ISUID,
        "-g": info.st_mode & stat.S_ISGID,
        "-k": info.st_mode & stat.S_ISVTX,
        "-O": info.st_uid == os.geteuid(),
        "-G": info.st_gid == os.getegid(),
        "-N": info.st_mtime_ns > info.st_atime_ns,
    }
    is_kind = stat.filemode(info.st_mode)[0] == kinds.get(operator, operator[1])
    return bool(answers.get(operator, is_kind))


def newer(a: object, b: object) -> bool:
    """Whether file a was changed after b, or exists while b does not."""
    a, b = str(a), str(b)
    return os.path.exists(a) and (
        not os.path.exists(b) or os.stat(a).st_mtime_ns > os.stat(b).st_mtime_ns
    )


def test(*args: object) -> int:
    """The status of `[ ARGS ]`: 0 if true, 1 if false, 2 if malformed."""
    try:
        return 0 if _test_by_count([str(arg) for arg in args]) else 1
    except IndexError:
        complain("[: argument expected")
    except ValueError as error:
        if error.args:
            complain(f"[: {error}")
    return 2


def _test_by_count(args: list[str]) -> bool:
    """Up to four arguments are read by their number, more by precedence."""
    if len(args) < 2:
        return any(args)
    if len(args) == 3 and _BINARY.fullmatch(args[1]):
        return _test_binary(*args)
    if len(args) == 3 and args[1] in ("-a", "-o"):
        return all(args[::2]) if args[1] == "-a" else any(args[::2])
    if len(args) <= 4 and args[0] == "!":
        return not _test_by_count(args[1:])
    if len(args) in (3, 4) and (args[0], args[-1]) == ("(", ")"):
        return _test_by_count(args[1:-1])
    if len(args) == 3:
        raise ValueError(f"{args[1]}: binary operator expected")
    if len(args) == 2:
        if not _UNARY.fullmatch(args[0]):
            raise ValueError(f"{args[0]}: unary operator expected")
        return _test_unary(*args)
    result = _test_chain(args)
    if args:
        raise ValueError("too many arguments")
    return result


def _test_chain(args: list[str]) -> bool:
    """Take terms joined by -a and -o off the arguments."""
    alternatives = [_test_term(args)]
    while args and args[0] in ("-a", "-o"):
        if args.pop(0) == "-a":
            alternatives[-1] &= _test_term(args)
        else:
            alternatives.append(_test_term(args))
    return any(alternatives)


def _test_term(args: list[str]) -> bool:
    """Take one term off the arguments."""
    first = args.pop(0)
    if first == "!":
        return not _test_term(args)
    if first == "(":
        result = _test_chain(args)
        if not args or args.pop(0) != ")":
            raise ValueError("`)' expected")
        return result
    if len(args) >= 2 and _BINARY.fullmatch(args[0]):
        return _test_binary(first, args.pop(0), args.pop(0))
    if args and _UNARY.fullmatch(first):
        return _test_unary(first, args.pop(0))
    return first != ""


def _test_unary(sign: str, operand: str) -> bool:
    """An operator with one operand."""
    if sign in ("-n", "-z"):
        return (operand == "") == (sign == "-z")
    if sign == "-v":
        return lookup(operand) is not None
    if sign == "-o":
        return operand == "errexit" and STATE.exit_on_error
    return file_test(sign, operand)


def _test_binary(a: str, sign: str, b: str) -> bool:
    """An operator with two operands."""
    if sign in ("-nt", "-ot"):
        return newer(a, b) if sign == "-nt" else newer(b, a)
    if sign == "-ef":
        return os.path.exists(a) and os.path.exists(b) and os.path.samefile(a, b)
    if not sign.startswith("-"):
        return {"=": a == b, "==": a == b, "!=": a != b, "<": a < b, ">": a > b}[sign]
    if not (isinstance(x := number(a), int) and isinstance(y := number(b), int)):
        raise ValueError  # number() has said why
    answers = {"-eq": x == y, "-ne": x != y, "-lt": x < y, "-le": x <= y, "-gt": x > y}
    return answers.get(sign, x >= y)
