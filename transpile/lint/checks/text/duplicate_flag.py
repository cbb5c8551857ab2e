import re
from collections.abc import Iterator, Sequence

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.files.interfaces import CommandLine
from transpile.model.index.places import path_to
from transpile.model.launch.options import Option
from transpile.project.python.interface import DeclaredOption
from transpile.secrets import is_secret_name
from transpile.syntax import nodes
from transpile.syntax.source import Span

# Options that programs commonly collect.
_REPEATABLE = re.compile(
    r"(?:^|[-_])(?:env|genv|export|set|overrides?|opts?|options?|include|exclude|ignore|tags?|"
    r"labels?|mount|volume|bind|hosts?|define|plugin|header|mca|config|cfg|gin|param|bindings?|"
    r"arg|filter|callbacks|input|metric|task)(?:[-_]file)?\Z"
)
_COSMETIC = re.compile(r"(?:^|[-_.])(?:log|logging|print|verbose|verbosity)(?:[-_.]|\Z)")
_DEFAULTS = re.compile(r"(?i)common|base|default|shared")  # in the name of a group of options


@rule("duplicate-flag", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An option is given twice with different values.

    The last one wins, so an edit to the first does nothing. Keep one. It is a hint if little is
    lost: the values are the same, one is a dummy such as -1, or the option only steers logging.
    So is a deliberate override: of a sourced file or a group of defaults, in a branch, by 0, or of
    a constant by one of the script's variables.

    Where the program's source is found, it says which options collect their values and which are
    two names for one. Elsewhere, an option that is repeated back to back with names or paths is
    taken to collect.
    """
    seen: set[tuple[Span, Span]] = set()
    for first, last in _all_repeats(context):
        early, late = context.word_span(first.words[0]), context.word_span(last.words[0])
        if early is None or late is None or early == late or (early, late) in seen:
            continue
        seen.add((early, late))
        same = _meaning(first) == _meaning(last)
        message = f"`{last.spelling}` is given twice"
        if last.name.replace("_", "-") != first.name.replace("_", "-"):
            message += f", once as `{first.spelling}`"
        if same:
            message += " with the same value"
        elif not is_secret_name(last.name):
            message += f": `{_value(last)}` silently replaces `{_value(first)}`"
        in_branch = _branch(context, late) not in (None, _branch(context, early))
        is_idle = same or _COSMETIC.search(last.name) or _has_dummy(first, last)
        yield Finding(
            late,
            message,
            "keep one of the two",
            (Label(early, "first given here"),),
            severity="hint" if is_idle or in_branch or _overrides(context, first, last) else None,
        )


def _has_dummy(first: Option, last: Option) -> bool:
    """-1, a last 0 that switches a feature off, or 1 in place of a size of five digits."""
    is_large = re.fullmatch(r"\d{5,}", _value(first)) is not None
    return "-1" in (first.text, last.text) or last.text == "0" or (is_large and last.text == "1")


def _overrides(context: LintContext, first: Option, last: Option) -> bool:
    """Is the first a default, which the last is meant to replace?"""
    if not context.own_span(first.span):
        return True
    groups = {read.name for read in first.words[0].via} - {read.name for read in last.words[0].via}
    return any(map(_DEFAULTS.search, groups)) or (_is_setting(last) and not _is_setting(first))


def _is_setting(option: Option) -> bool:
    """Does its value come from a variable of its own?"""
    line = option.span.line if option.span else None
    reads = (read for value in option.values for read in value.via)
    return any(read.span.line == line for read in reads)


def _all_repeats(context: LintContext) -> Iterator[tuple[Option, Option]]:
    known = {line.launch: line for line in context.command_lines}
    for launch in context.launches:
        for layer in launch.launchers:
            if not layer.spec.separator:
                yield from _repeats(layer.options)
        if not launch.program or launch.program.kind == "shell":
            continue
        options = launch.program.options
        declared = _by_declaration(known[launch], options) if launch in known else {}
        for declaration, given in declared.items():
            if len(given) > 1 and declaration.nargs != 0 and not declaration.accumulates:
                yield given[0], given[-1]
        settled = {option for given in declared.values() for option in given}
        for first, last in _repeats([one for one in options if one not in settled]):
            if not (
                _looks_collected(first, last, options) or _in_two_configs(first, last, options)
            ):
                yield first, last


def _by_declaration(
    line: CommandLine, options: Sequence[Option]
) -> dict[DeclaredOption, list[Option]]:
    """The options of which the program says whether they collect."""
    by_word = {option.words[0]: option for option in options if option.kind == "flag"}
    found: dict[DeclaredOption, list[Option]] = {}
    for argument in line.arguments.given:
        declaration, option = argument.declaration, by_word.get(argument.word)
        if declaration and option and declaration.accumulates is not None:
            if not argument.abbreviated:
                found.setdefault(declaration, []).append(option)
    return found


def _looks_collected(first: Option, last: Option, options: Sequence[Option]) -> bool:
    """Whoever repeats an option back to back, with another name or path, means both."""
    if first.kind != "flag" or _is_number(first) or _value(first).lower() in ("", "true", "false"):
        return False
    return options.index(last) == options.index(first) + 1 and _value(first) != _value(last)


def _in_two_configs(first: Option, last: Option, options: Sequence[Option]) -> bool:
    """In `a.yml lr=1 b.yml lr=2`, each file has its own overrides."""
    start, end = options.index(first), options.index(last)
    return all(
        any(not one.name and str(one.words[0]).endswith((".yml", ".yaml")) for one in part)
        for part in (options[:start], options[start:end])
    )


def _repeats(options: Sequence[Option]) -> Iterator[tuple[Option, Option]]:
    names = [option.name.replace("_", "-") for option in options if option.name]
    if len(set(names)) == len(names):
        return
    by_name: dict[str, list[Option]] = {}
    for option in options:
        if option.name == "--" and not option.listed:
            break
        if option.name.startswith("--") or (
            option.name and (option.values if option.kind == "override" else _is_number(option))
        ):
            name = option.name.replace("_", "-") if option.kind == "flag" else option.name
            by_name.setdefault(name, []).append(option)
    for name, given in by_name.items():
        # Values like `key=value`, or more than two words, mark an option that collects.
        if len(given) < 2 or _REPEATABLE.search(name) or "=" in _value(given[0]):
            continue
        if len(given) > 2 and not (given[0].kind == "override" or all(map(_is_number, given))):
            continue
        if bool(given[0].values) == bool(given[-1].values):
            yield given[0], given[-1]


def _is_number(option: Option) -> bool:
    return re.fullmatch(r"[\d.]+(?:[eE]-?\d+)?", option.text or "") is not None


def _value(option: Option) -> str:
    return " ".join(map(str, option.values))


def _meaning(option: Option) -> str | float:
    """`True` is `true`, and `1e-3` is `0.001`."""
    text = _value(option)
    try:
        return float(text)
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text


def _branch(context: LintContext, span: Span) -> nodes.Node | None:
    """The innermost conditional part of the script that holds a place."""
    kinds = (nodes.If, nodes.CaseArm, nodes.AndOr)
    around = reversed(path_to(context.script, span))
    return next((one for one in around if isinstance(one, kinds)), None)
