"""Shell text that a command runs: `eval`, traps, `bash -c`, sourced and started scripts."""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from transpile.diagnostics import ScriptError
from transpile.model.index.eval_text import HOLE
from transpile.model.interpret import command_output, functions, sourced_effects, variable_access
from transpile.model.interpret.built_code import BuiltText
from transpile.model.interpret.builtins import outcome, set_options
from transpile.model.interpret.fields import Fields, any_words, joined, unsplit
from transpile.model.interpret.shell import Frame, Shell
from transpile.model.interpret.state import SOURCED, START_FOLDER, State, Variable, maybe
from transpile.model.ir import shapes
from transpile.model.ir.facts import Step, Truth
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.paths import explore
from transpile.model.ir.shapes import shape_of, through
from transpile.model.ir.values import ALWAYS, NEVER, Choice, Field, Symbol, Text, Value, render
from transpile.model.job import Call, Reference
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

MAX_NESTING = 8
_MAX_FORKS = 16  # readings of one built text
_MOST_LEVELS = 4  # of folders, from a script's own upward
_MOST_CANDIDATES = 64
_SYNTAX = frozenset("\"'\\$`;&|<>()#\n{}")
_SHELLS = frozenset(("bash", "sh", "dash", "zsh", "ksh"))
_SCRIPT_SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch", ".sub", ".pbs")
_NAME_ENDINGS = ("sh", *_SCRIPT_SUFFIXES)  # of a shell or a script
_SHEBANG = re.compile(r"#!\s*\S*?(?:/env\s+(?:-S\s+)?|/)(?:ba|da|z|k)?sh\b(.*)")
# Programs that take a script's name without running it.
_HANDLES_FILES = frozenset(
    [
        "cp",
        "mv",
        "rm",
        "cat",
        "chmod",
        "chown",
        "ls",
        "ln",
        "scp",
        "rsync",
        "sed",
        "awk",
        "grep",
        "diff",
        "head",
        "tail",
        "tee",
        "touch",
        "wget",
        "curl",
        "git",
        "dirname",
        "basename",
        "realpath",
        "readlink",
        "dos2unix",
        "tar",
        "zip",
        "find",
        "stat",
        "wc",
        "pkill",
        "pgrep",
        "which",
    ]
)


def new_state(arguments: Fields) -> State:
    given = {
        "@": Variable(items=arguments, assigned=NEVER, inherited=True),
        "IFS": Variable((Text(BLANKS),), assigned=NEVER, inherited=True),
    }
    return State(given, {}, {})


def apply_shebang(shell: Shell, script: nodes.Script) -> None:
    if found := _SHEBANG.match(script.source.text):
        set_options(shell, tuple(Field((Text(word),)) for word in found[1].split()))
        if re.search(r"\s(-[a-z]*l|--login)", found[1]):
            shell.state.set_option(SOURCED, Truth.YES)


@contextmanager
def _inside(shell: Shell, call: Call) -> Iterator[None]:
    outer = shell.parent, shell.context
    shell.parent, shell.context = call, call.context
    shell.nesting += 1
    yield
    shell.nesting -= 1
    shell.parent, shell.context = outer


# Built text


def run_text(shell: Shell, text: Value, place: Span, forks: int = _MAX_FORKS) -> None:
    """Run a value as shell text. What is not known of it is taken to be data, not syntax."""
    for index, piece in enumerate(text):
        if forks > 1 and isinstance(piece, Choice) and _is_syntax(piece, text[:index]):
            a, b = (
                (*text[:index], *through(arm, piece.via), *text[index + 1 :])
                for arm in (piece.then, piece.otherwise)
            )
            shell.branch(
                piece.condition,
                lambda a=a: run_text(shell, a, place, forks // 2),  # type: ignore[misc]
                lambda b=b: run_text(shell, b, place, forks // 2),  # type: ignore[misc]
            )
            return
    built = BuiltText(text, place)
    shell.spend(len(built.source.text) // 200)
    try:
        script = parse(built.source) if shell.nesting <= MAX_NESTING else None
    except ScriptError:
        script = None
    if script is None or (shell.cautious and not _is_clear(text, script)):
        _assume_anything(shell, text)
        return
    if HOLE.fullmatch(built.source.text.strip()) and isinstance(text[0], Symbol):
        shell.state.set_option(SOURCED, Truth.YES)  # as in `eval "$(conda shell.bash hook)"`
    shell.built[built.source] = built
    shell.run(script.body)


def _is_syntax(choice: Choice, before: Value) -> bool:
    """Can the alternatives be parsed in different ways?"""
    written = choice.shape.written or frozenset()
    if written & _SYNTAX or "=" not in written:
        return bool(written & _SYNTAX)
    # Ahead of a command's name, `A=1` is an assignment.
    text = "".join(piece.text if isinstance(piece, Text) else "" for piece in before)
    return all("=" in word for word in re.split(r"[;&|\n]", text)[-1].split())


def _is_clear(text: Value, script: nodes.Script) -> bool:
    """Does the script's own text say what each command of it is?"""
    for piece in text:
        if not isinstance(piece, Text):
            written = piece.shape.written
            if written is None or written & set(";&|\n`$("):
                return False
    for node in walk(script):
        if isinstance(node, nodes.Simple) and node.words:
            name = node.words[0].span.text
            if HOLE.search(name) and not re.fullmatch(r"[^=]*/[\w.-]+", name):
                return False
    return True


def _assume_anything(shell: Shell, text: Value) -> None:
    written = shape_of(text).written
    adds = shapes.ANYTHING if written is None else replace(shapes.OUTSIDE, written=written)
    functions.assume_any_called(shell)
    if shell.cautious and {"set", "shift"} & set(render(text).split()):
        shell.state.put("@", Variable(items=any_words("@", shapes.ANYTHING)))
    variable_access.allow_overrides(shell, exports=True, adds=adds)
    shell.state.set_option(SOURCED, Truth.YES)
    shell.state.status = maybe()
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN


def evaluate(shell: Shell, call: Call, words: Fields) -> None:
    with _inside(shell, call):
        run_text(shell, joined(words[1:] if words and words[0].text == "--" else words), call.span)


def trap(shell: Shell, call: Call, words: Fields) -> None:
    words = words[1:] if words and words[0].text == "--" else words
    if len(words) < 2 or words[0].text in ("", "-", "-p", "-l"):
        return
    text = unsplit(words[0].value)
    if not shell.cautious:
        shell.handlers.append((text, call))
        return
    end = functions.run_blank(shell, lambda: run_text(shell, text, call.span))
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN
    if any((word.text or "").upper() not in ("EXIT", "0") for word in words[1:]):
        functions.assume_effects(shell, end)
        shell.volatile.update(functions.changed_by(end))


def run_handlers(shell: Shell) -> None:
    """List the calls of trap handlers, with the values that the script ends with."""
    handlers, shell.handlers = shell.handlers, []
    for text, call in handlers:
        state = shell.state.copy()
        state.dead, state.guard, state.condition = call not in shell.job.calls, (), ALWAYS
        with _inside(shell, call), shell.within(trap=True):
            shell.apart(lambda: run_text(shell, text, call.span), state.assume(call.guard))  # noqa: B023


# Files


def step_words(words: Fields) -> list[str]:
    """Words as rule packs match them, with a star for what is not known."""
    return [
        word.text or "".join(p.text if isinstance(p, Text) else "*" for p in word.value)
        for word in words
    ]


def take_step(shell: Shell, call: Call, step: Step) -> None:
    call.step = step
    if shell.proves(call.node) and shell.facts.steps.get(call.node) is not Step.SOURCE:
        shell.facts.steps[call.node] = step
    if step is Step.ENVIRONMENT:
        variable_access.allow_overrides(shell, exported_only=True)
    elif shell.libraries:
        sourced_effects.allow_for(shell, shell.libraries, call.node, step)
    if step is Step.SOURCE or not shell.cautious:
        shell.state.set_option(SOURCED, Truth.YES)
    shell.state.status = outcome(call, expected=True)
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN


def source(shell: Shell, call: Call, words: Fields) -> None:
    if not words:
        return
    known = any(
        shell.rules.is_environment_step(["source", path, *step_words(words[1:])])
        for path in step_words(words[:1])
    )
    texts = shape_of(words[0].value).constants
    known = known or bool(
        texts and all(shell.rules.is_environment_step(["source", text]) for text in texts)
    )
    known = known and not (shell.libraries and shell.libraries.is_library(call.node))
    step = Step.ENVIRONMENT if known else Step.SOURCE
    script = (
        None if shell.cautious else _refer(shell, call, words[0], is_sourced=True, follow=not known)
    )
    if script is None:
        return take_step(shell, call, step)
    call.step = step
    outer, frame = shell.state.get("@"), Frame(None)
    if words[1:]:
        shell.state.put("@", Variable(items=words[1:]))
    shell.frames.append(frame)
    shell.files.append(script.source)
    with _inside(shell, call):
        shell.run(script.body)
    shell.files.pop()
    shell.frames.pop()
    shell.meet([*frame.returns, shell.state])
    if words[1:]:
        shell.state.put("@", outer)


def _refer(
    shell: Shell, call: Call, target: Field, *, is_sourced: bool, follow: bool = True
) -> nodes.Script | None:
    """Record a reference to a script. Returns its tree if it is to be followed."""
    path = _find(shell, target)
    tree = shell.job.project.script(path) if path else None
    script = tree if follow else None
    if script is not None:
        running = any(
            one.path and shell.job.project.resolve(one.path) == path for one in shell.files
        )
        if running or shell.nesting >= MAX_NESTING or shell.thrifty or shell.state.dead:
            script = None
    reference = Reference(is_sourced, target, call, path, script, tree)
    if is_sourced and follow and not reference.is_certain:
        found = map(shell.job.project.script, _files_that_fit(shell, target))
        reference = replace(reference, candidates=tuple(filter(None, found)))
    shell.job.references.append(reference)
    return script


def _files_that_fit(shell: Shell, target: Field) -> list[Path]:
    """For `conf/$MODEL.sh`, each such file; for `$ROOT/lib.sh`, the nearest one above."""
    own = shell.files[-1].path
    pieces = (glob.escape(one.text) if isinstance(one, Text) else "*" for one in target.value)
    pattern = re.sub(r"^\*+/", "", re.sub(r"\*+", "*", "".join(pieces)))
    if own is None or pattern.startswith("/*") or not pattern.strip("*/"):
        return []
    for folder in own.absolute().parents[:_MOST_LEVELS]:
        if found := list(islice(shell.job.project.glob(folder, pattern), _MOST_CANDIDATES)):
            return [shell.job.project.resolve(one) for one in found]
    return []


def _find(shell: Shell, target: Field) -> Path | None:
    """The file that a word names, if it is the same on all paths where defaults apply."""
    found = {
        (render(path.resolve(target.value)), render(path.resolve(shell.state.folder)))
        for path in explore(ALWAYS, limit=2)
    }
    if len(found) != 1 or target.glob:
        return None
    ((name, folder),) = found
    start = render(START_FOLDER)
    places = [file.path.absolute().parent for file in shell.files[::-1] if file.path]
    if not places:  # text with no file of its own has no neighbours
        return None
    for place in (*places, Path.cwd()):
        for text in (posixpath.join(folder, name), name):
            text = str(place) + text[len(start) :] if text.startswith(start) else text
            if "$" not in text and shell.job.project.is_file(place / text):
                return shell.job.project.resolve(place / text)
    return None


def follow_started(shell: Shell, call: Call) -> None:
    """Follow the first shell or shell script among a program's words."""
    words = call.words
    if posixpath.basename(call.name or "") in _HANDLES_FILES:
        return
    for index, word in enumerate(words):
        last = word.value[-1] if word.value else None
        if index and not (isinstance(last, Text) and last.text.endswith(_NAME_ENDINGS)):
            continue  # spelling out every word would cost more than the rest of the analysis
        text = render(word.value)
        if text.rpartition("/")[2] in _SHELLS and _follow_shell(shell, call, words[index + 1 :]):
            return
        named = (
            text.endswith(_SCRIPT_SUFFIXES)
            and "=" not in text
            and " " not in text.rpartition("/")[2]
        )
        if named or (index == 0 and "/" in text and _has_shebang(shell, word)):
            _start_script(shell, call, words[index:], ())
            return


def _has_shebang(shell: Shell, word: Field) -> bool:
    if render(word.value).startswith(("/usr/", "/bin/")) or (path := _find(shell, word)) is None:
        return False
    first_line = (shell.job.project.read_bytes(path, 200) or b"").partition(b"\n")[0]
    return _SHEBANG.match(first_line.decode("latin-1")) is not None


def _follow_shell(shell: Shell, call: Call, words: Fields) -> bool:
    index, inline = 0, False
    while index < len(words) and (text := words[index].text or "")[:1] in ("-", "+") and text:
        inline = inline or (not text.startswith("--") and "c" in text)
        index += 2 if text[-1] in "oO" and not text.startswith("--") else 1
    if index >= len(words):
        return False
    if not inline:
        _start_script(shell, call, words[index:], words[:index])
        return True
    zero = words[index + 1].value if words[index + 1 :] else (Text("bash"),)
    with _child(shell, call, words[index], zero, words[index + 2 :]):
        set_options(shell, words[:index])
        shell.apart(lambda: run_text(shell, unsplit(words[index].value), call.span))
    return True


def _start_script(shell: Shell, call: Call, words: Fields, options: Fields) -> None:
    script = _refer(shell, call, words[0], is_sourced=False)
    if script is None or script.source.path is None:
        return
    with _child(shell, call, words[0], (Text(str(script.source.path)),), words[1:]):
        shell.files.append(script.source)
        apply_shebang(shell, script)
        set_options(shell, options)
        shell.apart(lambda: shell.run(script.body))
        shell.files.pop()


@contextmanager
def _child(shell: Shell, call: Call, word: Field, zero: Value, arguments: Fields) -> Iterator[None]:
    """A new shell, which has only what is exported."""
    state, outer = new_state(arguments), shell.state
    state.folder, state.dead = outer.folder, outer.dead
    state.guard, state.condition = outer.guard, outer.condition
    state.options = {SOURCED: outer.option(SOURCED)}
    state.variables.update(shell.given)
    for name, variable in outer.variables.items():
        if variable.items is None and variable.exported is not NEVER:
            state.variables[name] = replace(variable, attributes=frozenset())
    saved = shell.frames, shell.loops, shell.zero, shell.handlers
    shell.state, shell.zero = state.assume(word.when), zero
    shell.frames, shell.loops, shell.handlers = [], [], []
    with _inside(shell, call):
        yield
    shell.frames, shell.loops, shell.zero, shell.handlers = saved
    shell.state = outer
