"""The builtins that change the shell's state or its course."""

from collections.abc import Callable
from dataclasses import replace

from transpile.model.index.eval_text import HOLE
from transpile.model.index.shell_options import LETTERS
from transpile.model.interpret import command_output, variable_access
from transpile.model.interpret.assignments import declare
from transpile.model.interpret.conditions import bracket_test
from transpile.model.interpret.expansion import arithmetic
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import VariableState, maybe
from transpile.model.ir import fields, operations, shapes
from transpile.model.ir.facts import Shape, Truth
from transpile.model.ir.fields import Fields, any_words, unsplit
from transpile.model.ir.shapes import blurred, fresh, shape_of
from transpile.model.ir.splitting import cut_up, split
from transpile.model.ir.values import ALWAYS, NEVER, Condition, Field, Text, Value, constant, render
from transpile.model.job import Call

Builtin = Callable[[Shell, Call, Fields], None]


def outcome(call: Call, *, expected: bool = False) -> Condition:
    """When a command succeeds. If that is `expected`, views do not list it as a condition."""
    words = " ".join(call.node.span.text.replace("\\\n", "").split()[:4])
    words = HOLE.sub("...", words)
    return operations.unknown(f"`{words}` succeeds", f"`{words}` fails", call.span, expected)


def set_options(shell: Shell, words: Fields) -> Fields | None:
    """Apply the options of `set` or of bash itself. Returns the words after them, if any count."""
    state, index = shell.state, 0
    while index < len(words):
        word = words[index]
        text = word.text
        if text is None or word.when is not ALWAYS:
            if shell.proving or text is not None:  # it may be any option
                for name in ("errexit", "nounset", "allexport") if _may_be_option(word) else ():
                    state.set_option(name, Truth.MAYBE)
            return words[index:]
        if text in ("--", "-"):
            return words[index + 1 :] if text == "--" or words[index + 1 :] else None
        if text[:1] not in ("-", "+"):
            return words[index:]
        setting = Truth.YES if text[0] == "-" else Truth.NO
        for letter in "" if text.startswith("--") else text[1:]:
            if letter == "o" and index + 1 < len(words):
                index += 1
                named = words[index].text
                for name in (named,) if named else ("errexit", "nounset", "pipefail"):
                    state.set_option(name, setting if named else Truth.MAYBE)
            elif letter in LETTERS:
                state.set_option(LETTERS[letter], setting)
        index += 1
    return None


def _may_be_option(word: Field) -> bool:
    return not isinstance(word.value[0], Text) or render(word.value)[:1] in "-+$"


def _set(shell: Shell, call: Call, words: Fields) -> None:
    rest = set_options(shell, words)
    if rest is not None:
        marked = any(word.text == "--" for word in words[: len(words) - len(rest)])
        if shell.proving and rest and not marked and _may_be_option(rest[0]):
            old = shell.state.get("@").elements
            rest = any_words("@", fields.each_shape((*rest, *old)))
        shell.state.put("@", VariableState(items=rest))


def _shopt(shell: Shell, call: Call, words: Fields) -> None:
    texts = [word.text or "" for word in words]
    flags = "".join(text for text in texts if text.startswith("-"))
    if "s" in flags or "u" in flags:
        for name in (text for text in texts if text and not text.startswith("-")):
            shell.state.set_option(name, Truth.YES if "s" in flags else Truth.NO)
    else:
        shell.state.status = outcome(call)


def _shift(shell: Shell, call: Call, words: Fields) -> None:
    old = shell.state.get("@")
    items = old.elements
    count = operations.decimal(words[0].text or "") if words else 1
    if count is not None and count >= 0 and (rest := fields.dropped(items, count)) is not None:
        if count > len(items) and not any(item.many for item in items):
            shell.state.status = NEVER
            return
    else:
        likely = count is not None and count >= 0 and not shell.proving
        if (rest := fields.shifted(items, count or 0) if likely else None) is None:
            rest = any_words("@", fields.each_shape(items))
    shell.state.put("@", replace(old, items=rest))


def _unset(shell: Shell, call: Call, words: Fields) -> None:
    state = shell.state
    flags = "".join(str(word) for word in words if (word.text or "").startswith("-"))
    for word in words:
        text = word.text
        array, bracket, _ = render(word.value).partition("[")
        if text is not None and text.startswith("-"):
            continue
        if (
            "v" not in flags
            and text is not None
            and text in state.functions
            and ("f" in flags or state.get(text).unset is not NEVER)
        ):
            left = replace(state.functions[text], certain=False)
            state.functions = {**state.functions, text: left}
            if "f" in flags and word.when is ALWAYS:
                state.functions = {
                    key: value for key, value in state.functions.items() if key != text
                }
        if "f" in flags:
            continue
        if bracket and array.isidentifier():
            old = state.get(array)
            if old.items is None:
                variable_access.forget(shell, (array,))
            else:
                state.put(array, old.summarized(array, old.shape))
        elif text is None:
            variable_access.forget_all(shell)
        elif word.when is ALWAYS:
            variable_access.unset(shell, text)
        else:
            variable_access.forget(shell, (text,))


def _cd(shell: Shell, call: Call, words: Fields) -> None:
    state = shell.state
    targets = [word for word in words if word.text not in ("-P", "-L", "-e", "--")]
    moves = call.name == "cd" or call.name == "pushd"
    if moves and len(targets) == 1 and targets[0].text != "-" and targets[0].when is ALWAYS:
        folder = command_output.absolute(shell, unsplit(targets[0].value))
    elif (
        call.name == "popd"
        and (stack := state.variables.get("(folders)"))
        and stack.items
        and stack.items[-1].when is ALWAYS
        and not shell.proving
    ):
        folder = stack.items[-1].value
        state.put("(folders)", VariableState(items=stack.items[:-1]))
    else:
        shape = replace(shapes.ANYTHING, may_be_empty=False) if shell.proving else shapes.PATH
        folder = (fresh("PWD", shape),)
    if call.name == "pushd" and not shell.proving:
        stack = state.variables.get("(folders)", VariableState(items=()))
        state.put("(folders)", VariableState(items=(*(stack.items or ()), Field(state.folder))))
    if shell.proving:  # it can fail, and links can lead anywhere
        shape = shapes.join(shapes.join(shape_of(folder), shape_of(state.folder)), shapes.PATH)
        folder = (fresh("PWD", blurred(shape, may_be_empty=False)),)
    state.folder = shapes.bounded("PWD", folder)
    if "PWD" in state.variables:
        state.put("PWD", replace(state.variables["PWD"], value=state.folder, items=None))
    state.status = ALWAYS if shell.context.captured else outcome(call, expected=True)


def _options(words: Fields, with_value: str) -> tuple[dict[str, Field | None], Fields]:
    """A builtin's options by letter, and the words after them."""
    found: dict[str, Field | None] = {}
    index = 0
    while index < len(words) and (text := render(words[index].value))[:1] == "-":
        index += 1
        for place, letter in enumerate(text[1:] if text != "--" else "", 2):
            found[letter] = None
            if letter in with_value:
                attached = text[place:]
                following = words[index] if index < len(words) else None
                found[letter] = Field((Text(attached),)) if attached else following
                index += not attached
                break
    return found, words[index:]


def _assign(
    shell: Shell, call: Call, target: Field | None, value: Value | Shape, array: bool = False
) -> None:
    """Set the variable that a word names."""
    name = target.text if target else None
    if name is None or not name.isidentifier():
        variable_access.forget_all(shell)
    elif isinstance(value, Shape) and array:
        variable_access.write(shell, name, call.node, items=any_words(name, value), kind="input")
    else:
        value = (fresh(name, value, call.span),) if isinstance(value, Shape) else value
        variable_access.write(shell, name, call.node, value, kind="input")


def _named(name: str) -> Field:
    return Field((Text(name),))


def _read(shell: Shell, call: Call, words: Fields) -> None:
    options, names = _options(words, "adinNptu")
    given = [r for r in call.context.redirections if r.node in call.node.redirects]
    has_here_string = given and given[-1].node.operator == "<<<" and "u" not in options
    here = given[-1].target if has_here_string else None
    shape = shapes.OUTPUT if here is None else blurred(shape_of(here))
    shell.state.status = outcome(call)
    if (document := _whole_document(shell, call, options)) is not None and len(names) == 1:
        return _assign(shell, call, names[0], document)
    parts = None if here is None or shell.proving else _parts(shell, here, options, names)
    if parts is not None and "a" in options and (target := options["a"]) and target.text:
        variable_access.write(shell, target.text, call.node, items=parts, kind="input")
    elif "a" in options:
        _assign(shell, call, options["a"], shape, array=True)
    else:
        for index, name in enumerate(names or (_named("REPLY"),)):
            known = None if parts is None else parts[index].value if index < len(parts) else ()
            _assign(shell, call, name, shape if known is None else known)


def _whole_document(shell: Shell, call: Call, options: dict[str, Field | None]) -> Value | None:
    """What `read -r -d '' NAME <<EOF` reads."""
    document, ends = command_output.here_document(shell, call.node), shell.ifs()
    delimiter = options.get("d")
    if not (document and delimiter and delimiter.text == "" and set(options) == {"r", "d"}):
        return None
    return None if ends not in ("", " \t\n") else command_output.stripped(document, ends or "")


def _parts(
    shell: Shell, line: Value, options: dict[str, Field | None], names: Fields
) -> Fields | None:
    """The fields of a known line, where no rule for left-over text applies."""
    text = constant(line)
    if text is None or "\n" in text or "\\" in text or set(options) - {"r", "a"}:
        return None
    parts = tuple(cut_up(split(line, shell.ifs()), None))
    known = all(part.text is not None for part in parts)
    return parts if known and ("a" in options or len(parts) <= len(names)) else None


def _mapfile(shell: Shell, call: Call, words: Fields) -> None:
    options, names = _options(words, "dnOsuCc")
    shape = shapes.ANYTHING if "O" in options else shapes.OUTPUT
    _assign(shell, call, names[0] if names else _named("MAPFILE"), shape, array=True)


def _getopts(shell: Shell, call: Call, words: Fields) -> None:
    letters = words[0].text if words else None
    shape = shapes.ANYTHING
    if letters is not None:
        shape = shapes.join_all(map(shapes.text_shape, {*letters.replace(":", ""), "?", ":"}))
    arguments = words[2:] or shell.state.get("@").elements
    _assign(shell, call, words[1] if len(words) > 1 else None, shape)
    _assign(shell, call, _named("OPTARG"), blurred(fields.each_shape(arguments)))
    shell.state.put("OPTARG", replace(shell.state.get("OPTARG"), unset=maybe()))
    _assign(shell, call, _named("OPTIND"), shapes.COUNT)
    shell.state.status = outcome(call) if arguments or shell.proving else NEVER


def _printf(shell: Shell, call: Call, words: Fields) -> None:
    if words and render(words[0].value).startswith("-v"):
        options, _ = _options(words[:2], "v")
        _assign(shell, call, options["v"], shapes.ANYTHING)


def _wait(shell: Shell, call: Call, words: Fields) -> None:
    options, rest = _options(words, "p")
    if "p" in options:
        _assign(shell, call, options["p"], shapes.ANYTHING)
    shell.state.status = outcome(call) if words else ALWAYS


def _let(shell: Shell, call: Call, words: Fields) -> None:
    for word in words:
        arithmetic(shell).let(unsplit(word.value), call.node)
    shell.state.status = outcome(call)


def _status(shell: Shell, call: Call, words: Fields) -> None:
    if words:
        zero = (Text("0"),)
        shell.state.status = operations.ask("-eq", (unsplit(words[0].value), zero), call.span)
    else:
        shell.state.status = outcome(call)


def _exit(shell: Shell, call: Call, words: Fields) -> None:
    _status(shell, call, words)
    shell.leave(shell.exits)


def _return(shell: Shell, call: Call, words: Fields) -> None:
    if not shell.frames:
        shell.state.status = NEVER  # an error, unless the script is sourced
        return
    _status(shell, call, words)
    shell.leave(shell.frames[-1].returns)


def _jump(shell: Shell, call: Call, words: Fields) -> None:
    if not shell.loops:
        return
    count = operations.decimal(words[0].text or "") if words else 1
    loops = shell.loops if count is None else [shell.loops[-max(min(count, len(shell.loops)), 1)]]
    dead = shell.state.dead
    for loop in loops:
        shell.state.dead = dead
        shell.leave(loop.breaks if call.words[-len(words) - 1].text == "break" else loop.continues)


def _test(shell: Shell, call: Call, words: Fields) -> None:
    shell.state.status = bracket_test(shell, words, call.node.span)


def _bracket(shell: Shell, call: Call, words: Fields) -> None:
    if words and words[-1].text == "]":
        _test(shell, call, words[:-1])
    else:
        shell.state.status = NEVER if words and words[-1].text is not None else outcome(call)


def _declaring(builtin: str) -> Builtin:
    return lambda shell, call, words: declare(shell, builtin, call.node, words)


def _succeed(shell: Shell, call: Call, words: Fields) -> None:
    shell.state.status = ALWAYS


def _fail(shell: Shell, call: Call, words: Fields) -> None:
    shell.state.status = NEVER


def _may_fail(shell: Shell, call: Call, words: Fields) -> None:
    shell.state.status = outcome(call)


DECLARING = ("export", "local", "declare", "typeset", "readonly")
BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys((":", "true", "echo", "pwd", "umask", "alias", "hash", "disown"), _succeed),
    **dict.fromkeys(("type", "kill", "jobs", "ulimit", "command"), _may_fail),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **dict.fromkeys(("break", "continue"), _jump),
    **{name: _declaring(name) for name in DECLARING},
    "false": _fail,
    "set": _set,
    "shopt": _shopt,
    "shift": _shift,
    "unset": _unset,
    "read": _read,
    "getopts": _getopts,
    "printf": _printf,
    "wait": _wait,
    "let": _let,
    "exit": _exit,
    "return": _return,
    "test": _test,
    "[": _bracket,
}
SILENT = frozenset(
    [
        ":",
        "true",
        "false",
        "cd",
        "break",
        "continue",
        "shift",
        "unset",
        "read",
        "getopts",
        "wait",
        "let",
        "exit",
        "return",
        "test",
        "[",
        "mapfile",
        "readarray",
    ]
)
