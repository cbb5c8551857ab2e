"""Recognise files that are plainly not shell. Bash's grammar accepts most YAML and Dockerfiles.

The content decides. A file's name only lowers the bar, since shell may have any name.
"""

import ast
import json
import re
import warnings
from pathlib import PurePath

_SHELL_SHEBANG = r"#!.*\b(?:ba|da|k|z)?sh\b"
_JSON_START = r'(?:\s|//.*\n)*(?:\[\s*)?\{(?:\s|//.*\n)*"[^"$]*"\s*:'
_YAML_ENTRY = r"""---|%YAML|-(?:\s|$)|(?:[\w.<][\w./@<-]*|"[^"$]*"|'[^']*'):(?:\s|$)"""
_MAKE_RULE = r"[\w.%/$(){}-]+ ?::?(?![=/])"
_MAKE_OTHER = (
    r"(?:export |override )?[\w.-]+\s*[:?+!]*=|\$\("
    r"|(?:-?include|(?:un)?export|ifn?(?:eq|def)|else|endif|define|endef)\b"
)
_PYTHON_LINE = r"(?m)^(?:import [\w.]+|from [\w.]+ import |(?:def|class) \w+.*:$)"
_PYTHON_DEFINITIONS = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
_PYTHON_BLOCKS = ast.If | ast.For | ast.While | ast.With | ast.Try
_MARKDOWN_LINE = r"```|~~~|[-*+] \S|> \w+ |\d+\. |\||!?\[\S.*\][(:]|\*\*\w|<[\w!]"
_PROSE = r"[A-Z][\w'-]*[,:]? \w|[^\x00-\x7f]"


def has_shell_shebang(text: str) -> bool:
    return re.match(_SHELL_SHEBANG, text) is not None


def other_language(text: str, name: str) -> str | None:
    """What the file is, such as "YAML" or "a Dockerfile"; None if it may be shell."""
    if has_shell_shebang(text):
        return None
    lines = [
        line
        for line in text.replace("\\\n", " ").split("\n")
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if not lines:
        return None
    named = set(PurePath(name).name.lower().split("."))
    if _is_json(text):
        return "JSON"
    if _is_dockerfile(lines, bool(named & {"dockerfile", "containerfile"})):
        return "a Dockerfile"
    if _is_python(text, "py" in named or re.match(r"#!.*python", text) is not None):
        return "Python"
    if not named & {"yaml", "yml"} and _is_makefile(lines, bool(named & {"makefile", "mk"})):
        return "a Makefile"
    if _is_markdown(text, lines, named):
        return "Markdown"
    if _is_yaml(lines, bool(named & {"yaml", "yml"})):
        return "YAML"
    if re.fullmatch(r"\[+[\w.:-]+\]+\s*", lines[0]) or (
        named & {"toml", "ini", "cfg"} and re.match(r"[\w.-]+ = ", lines[0])
    ):
        return "TOML or INI"
    return None


def _is_json(text: str) -> bool:
    """Its start tells, so comments, trailing commas and one value a line do not matter."""
    if re.match(_JSON_START, text):
        return True
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _is_dockerfile(lines: list[str], named: bool) -> bool:
    first_words = (line.split()[0].upper() if named else line.split()[0] for line in lines)
    return next((word for word in first_words if word != "ARG"), None) == "FROM"


def _is_python(text: str, named: bool) -> bool:
    if not (named or "(" in text or "import " in text):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Perhaps for another version of Python. In shell, such lines stand in a quoted program.
        found = re.search(_PYTHON_LINE, text) if named else None
        return found is not None and not re.search(r"<<|\s-c\s", text[: found.start()])
    is_python = False
    for statement in statements:
        if isinstance(statement, ast.Expr):
            value = statement.value
            if not isinstance(value, ast.Call | ast.Constant):
                return False  # `ls -l` and `python <<END` are Python only by accident
            is_python |= isinstance(value, ast.Call) and bool(value.args or value.keywords)
        elif isinstance(statement, ast.Assign):  # shell allows no blanks around the `=`
            gap = statement.value.col_offset - (statement.targets[0].end_col_offset or 0)
            is_python |= named and gap > 2
        else:
            is_python |= isinstance(statement, _PYTHON_DEFINITIONS | _PYTHON_BLOCKS)
    return is_python


def _is_makefile(lines: list[str], named: bool) -> bool:
    has_rule = has_recipe = False
    for line in lines:
        if line[0].isspace():
            has_recipe |= has_rule and line[0] == "\t"
        elif re.match(_MAKE_OTHER, line):
            has_rule |= named and re.match(r"[\w.-]+\s*[:?]=", line) is not None
        elif re.match(_MAKE_RULE, line):
            has_rule = True
        elif not (named and has_recipe):
            return False
    return has_recipe or (named and has_rule)


def _is_markdown(text: str, lines: list[str], named: set[str]) -> bool:
    if named & {"sh", "bash"}:  # some scripts use a fence as a block comment
        return False
    if named & {"md", "markdown"}:
        underlined = lines[1:2] and re.fullmatch(r"={3,}|-{3,}", lines[1])
        marked = [re.match(f"{_MARKDOWN_LINE}|{_PROSE}", line) is not None for line in lines]
        if underlined or marked[0] or (4 * sum(marked) > len(lines) and "<<" not in text):
            return True
    found = re.search(r"(?m)^```\w+$", text)
    return found is not None and "<<" not in text[: found.start()]


def _is_yaml(lines: list[str], named: bool) -> bool:
    lines = [line for line in lines if not line.lstrip().startswith(("{{", "{%"))]  # a template's
    if not (lines and re.match(_YAML_ENTRY, lines[0].lstrip())):
        return False
    outermost = (line for line in lines if not line[0].isspace())
    return named or all(re.match(rf"{_YAML_ENTRY}|[]}}]|\.\.\.", line) for line in outermost)
