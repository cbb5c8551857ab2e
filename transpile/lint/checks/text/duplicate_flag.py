import re
from collections.abc import Iterator, Sequence

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.index.places import path_to
from transpile.model.launch.options import Option
from transpile.secrets import is_secret_name, mask
from transpile.syntax import nodes
from transpile.syntax.source import Span

# Options that programs commonly collect.
_REPEATABLE = re.compile(
    r"(?:^|[-_])(?:env|genv|export|set|overrides?|opts?|options?|include|exclude|ignore|tags?|"
    r"labels?|mount|volume|bind|hosts?|define|plugin|header|mca|config|cfg|gin|param|bindings?|"
    r"arg|filter|callbacks|input|metric|task)(?:[-_]file)?\Z"
)


@rule("duplicate-flag", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An option is given twice with different values.

    The last one wins, so an edit to the first does nothing. Keep one. A repeat with the same
    value is a hint, and so is one that a branch adds to override a default.
    """
    seen: set[tuple[Span, Span]] = set()
    for launch in context.launches:
        groups = [layer.options for layer in launch.launchers if not layer.spec.separator]
        if launch.program and launch.program.kind != "shell":
            groups.append(launch.program.options)
        for first, last in (pair for options in groups for pair in _repeats(options)):
            early, late = context.word_span(first.words[0]), context.word_span(last.words[0])
            if early is None or late is None or early == late or (early, late) in seen:
                continue
            seen.add((early, late))
            same = _value(first) == _value(last)
            message = f"`{last.spelling}` is given twice"
            if same:
                message += " with the same value"
            elif not is_secret_name(last.name):
                message += mask(f": `{_value(last)}` silently replaces `{_value(first)}`")
            intended = _branch(context, late) not in (None, _branch(context, early))
            yield Finding(
                late,
                message,
                "keep one of the two",
                (Label(early, "first given here"),),
                severity="hint" if same or intended else None,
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


def _branch(context: LintContext, span: Span) -> nodes.Node | None:
    """The innermost conditional part of the script that holds a place."""
    kinds = (nodes.If, nodes.CaseArm, nodes.AndOr)
    around = reversed(path_to(context.script, span))
    return next((one for one in around if isinstance(one, kinds)), None)
