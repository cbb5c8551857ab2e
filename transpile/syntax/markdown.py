"""The shell blocks of a Markdown document."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from transpile.syntax.languages import has_shell_shebang
from transpile.syntax.reading import file_refusal
from transpile.syntax.source import Source

MARKDOWN_SUFFIXES = (".md", ".markdown")
_LARGEST_DOCUMENT = 1 << 20
_MOST_BLOCKS = 500
_SHELLS = frozenset({"bash", "sh", "shell", "shellscript", "slurm", "sbatch", "pbs"})
_SESSIONS = frozenset({"console", "shell-session", "sh-session", "shellsession"})
_PROMPT = re.compile(r"\$ ")


@dataclass(frozen=True)
class ShellBlock:
    source: Source  # blank lines stand for all above it, so that its lines keep their numbers
    margins: dict[int, int]  # by line, what a list or a quotation has ahead of the code
    is_whole: bool  # it has a shebang or scheduler directives; others may be any piece of shell


def is_document(name: str, data: bytes) -> bool:
    """A script may have any name, so a shebang outweighs the suffix."""
    return name.lower().endswith(MARKDOWN_SUFFIXES) and not data.startswith(b"#!/")


def shell_blocks(data: bytes, name: str, path: Path | None) -> Iterator[ShellBlock]:
    """Raises ScriptError past the limits."""
    from markdown_it import MarkdownIt

    if len(data) > _LARGEST_DOCUMENT:
        raise file_refusal(name, "the document is too large (the limit is 1 MB)")
    text = data.decode(json.detect_encoding(data), "replace")
    tokens = MarkdownIt().disable("inline").parse(text)
    fences = [one for one in tokens if one.type == "fence" and _is_shell(one.info, one.content)]
    if len(fences) > _MOST_BLOCKS:
        raise file_refusal(name, f"the document has too many blocks (the limit is {_MOST_BLOCKS})")
    written = re.split(r"\r\n?|\n", text)
    for fence in fences:
        above = fence.map[0] + 1 if fence.map else 0
        lines = fence.content.removesuffix("\n").split("\n")
        beside = enumerate(zip(written[above:], lines, strict=False), start=above + 1)
        margins = {number: max(0, len(whole) - len(code)) for number, (whole, code) in beside}
        if _language(fence.info) in _SESSIONS or any(map(_PROMPT.match, lines)):
            lines = list(_typed(lines))
        is_whole = any(line.startswith(("#!/", "#SBATCH", "#PBS")) for line in lines)
        yield ShellBlock(
            Source(name, "\n" * above + "\n".join(lines) + "\n", path), margins, is_whole
        )


def _is_shell(info: str, code: str) -> bool:
    language = _language(info)
    return language in _SHELLS | _SESSIONS or (not language and has_shell_shebang(code))


def _language(info: str) -> str:
    """`bash` from `bash title="x"`, `{.bash}` and `Bash`."""
    word = re.search(r"[\w-]+", info)
    return word[0].lower() if word else ""


def _typed(lines: Sequence[str]) -> Iterator[str]:
    """A terminal session, with blanks in place of its prompts and output."""
    continued = False
    for line in lines:
        prompt = _PROMPT.match(line) or (continued and line.startswith("> "))
        typed = "  " + line[2:] if prompt else line if continued else ""
        continued = typed.rstrip().endswith("\\")
        yield typed
