"""Names for the fields and switches that stand for parts of a command."""

import re
from pathlib import PurePosixPath

from transpile.model.ir.option_words import lone_param, written_text
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_OPERANDS = {
    "tee": "log",
    "mkdir": "folder",
    "cd": "work_dir",
    "echo": "message",
    "source": "sourced_file",
    ".": "sourced_file",
}


def operand_label(command: str) -> str:
    return _OPERANDS.get(command, PurePosixPath(command).stem)


def statement_label(command: n.Command) -> str:
    """After the first program that it runs, or else the first variable that it sets."""
    nodes = list(walk(command))
    for node in nodes:
        if isinstance(node, n.Simple) and command_name(node) not in (None, "[", "test"):
            texts = [*map(_word_label, node.words)]
            if texts == ["cat"]:
                files = [one.target for one in node.redirects if one.operator in (">", ">>")]
                texts = ["write", *map(_word_label, files)]
            if texts[0] == "echo":  # a message is told by its first word
                message = " ".join(word.span.text for word in node.words[1:])
                texts[1:] = re.findall(r"(?<![\w\\-])[A-Za-z]\w+", message)
            words = [text for text in texts if re.fullmatch(r"[A-Za-z][\w-]{0,19}", text)]
            return "_".join(words[:2] if words[1:] else ["run", *words])
    names = (f"set_{one.name}" for one in nodes if isinstance(one, n.Assignment))
    return next(names, "extra_step")


def _word_label(word: n.Word) -> str:
    param = lone_param(word)
    return param.name if param else PurePosixPath(written_text(word)).stem
