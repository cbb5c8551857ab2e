"""Shell code that a script gives to `let`, `trap` or `eval` as literal text."""

from transpile.diagnostics import ScriptError
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, has_glob, literal_text


def early_variables(word: n.Word) -> list[n.Param]:
    """The variables that bash puts into the text before it reads the text as code."""
    return [part for part, _ in flat_parts(word) if isinstance(part, n.Param)]


def _with_variables(word: n.Word) -> str | None:
    """Its text, with `${name}` for each plain variable. None if it has other expansions."""
    text = ""
    for part, _ in flat_parts(word):
        if isinstance(part, n.Literal | n.Quoted):
            text += part.text
        elif isinstance(part, n.Param) and not (part.operator or part.index or part.prefix):
            text += f"${{{part.name}}}"
        else:
            return None
    return text


def _code_text(command: n.Simple) -> str | None:
    operands = command.words[1:]
    name = command_name(command)
    if name == "let" and operands:
        texts = [word.span.text.replace('"', "").replace("'", "") for word in operands]
        return f"(( {' , '.join(texts)} ))"
    if name == "trap" and len(operands) > 1:
        text = _with_variables(operands[literal_text(operands[0]) == "--"])
        return None if text is None or text.startswith("-") else text
    if name == "eval" and not any(map(has_glob, operands)):
        literals = [literal_text(word) for word in operands]
        return None if None in literals else " ".join(map(str, literals))
    return None


def embedded_code(command: n.Simple) -> n.Block | None:
    text = _code_text(command)
    if not text:
        return None
    try:
        body = parse_text(text).body
    except ScriptError:
        return None
    if command_name(command) == "trap":
        wanted = {part.name for word in command.words[1:3] for part in early_variables(word)}
        if not wanted <= {node.name for node in walk(body) if isinstance(node, n.Param)}:
            return None  # a value lands between single quotes, where its `${name}` reads nothing
    return body
