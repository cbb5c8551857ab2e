"""The one-letter options of builtins such as `read` and `declare`."""

from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text


def split_options(
    words: tuple[n.Word, ...], valued: str = ""
) -> tuple[dict[str, n.Word | None], tuple[n.Word, ...]]:
    """A builtin's leading one-letter options, and its operands. `valued` letters take a value."""
    options: dict[str, n.Word | None] = {}
    while words and (text := literal_text(words[0]) or "").startswith("-") and text != "-":
        word, words = words[0], words[1:]
        if text == "--":
            break
        for place, letter in enumerate(text[1:], 2):
            options[letter] = None
            if letter in valued:
                if text[place:]:
                    options[letter] = n.Word(word.span, (n.Quoted(word.span, text[place:], "'"),))
                elif words:
                    options[letter], words = words[0], words[1:]
                break
    return options, words


def declared_flags(command: n.Declaration) -> str:
    texts = (literal_text(item) or "" for item in command.items if isinstance(item, n.Word))
    flags = "".join(text[1:] for text in texts if text.startswith("-"))
    return flags + ("x" if command.builtin == "export" and "n" not in flags else "")
