"""Neither a comment nor a private variable's name may change a translation or a finding."""

import ast
import random
import re
import string
from pathlib import Path

import pytest

from transpile import api
from transpile.model.interpret.analysis import analyze
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCRIPTS = sorted((FIXTURES / "scripts").iterdir())
LINT_CASES = sorted(FIXTURES.glob("lint/*/*.s[hlb]*"))
KEYWORDS = """eval $cmd, source env.sh, set -e, set -o pipefail, set -x, --help, getopts, getopt,
pkill -9 python, $0, $@, $?, ${PIPESTATUS[0]}, cat <<EOF, torchrun --nnodes 2, printf %q, wait,
exec bash, conda activate, trap ERR, IFS=, shift, `date`, export, unset, nocasematch, device,
srun, mpirun -x, | tee log, $RANDOM, $LINENO, it's, "quoted, $(, {, &""".replace("\n", " ")
# A new name is a prefix and the old name: checks may go by a name's end, as in HF_TOKEN.
PREFIXES = ["zq0eval", "zq1source", "zq2help", "zq3getopts", "zq4pkill", "zq5pipestatus", "zq6exec"]
ANY_PREFIX = re.compile(f"(?:{'|'.join(PREFIXES)})_?", re.IGNORECASE)
TO_X = str.maketrans(string.ascii_letters, "x" * 26 + "X" * 26)


def comments(job, rng):
    """Insertions above and behind statements and array elements, and for some of their names."""
    index, text = job.index, job.script.source.text
    words = [*KEYWORDS.split(", "), *(f'[ -z "${name}" ]' for name in sorted(index.mentions))]
    for node in index.nodes:
        if not isinstance(index.parents.get(node), n.Block | n.ArrayLiteral):
            continue
        around = index.ancestors(node)
        if any(isinstance(one, n.Heredoc) or getattr(one, "backticks", False) for one in around):
            continue
        start, end = node.span.start - node.span.column + 1, node.span.end
        if not text[start : node.span.start].strip() and not text[:start].rstrip().endswith("\\"):
            yield start, f"{node.span.margin}# {' '.join(rng.sample(words, 12))}\n"
        if text.startswith("\n", end) and not text.endswith(("\\", "\\ "), 0, end):
            yield end, f"  # {' '.join(rng.sample(words, 12))}"


def renamings(job, rng):
    """Insertions that rename each variable which only the script's own code can see."""
    index, text = job.index, job.script.source.text
    spelled = " ".join([*index.texts, *(one.span.text for one in job.directives)])
    for name, mentions in sorted(index.mentions.items()):
        nodes = {*(one.node for one in mentions), *index.assignments_to(name)}
        if (
            index.assignments_to(name)
            and not (name in spelled or name in job.from_caller or name.startswith("BASH"))
            and not job.rules.is_known_variable(name)
            and not any(name in call.environment for call in job.calls)
            and all(isinstance(one, n.Assignment | n.Param | n.ArithName) for one in nodes)
            and all(index.is_own(one) and name in one.span.text for one in nodes)
        ):
            prefix = rng.choice(PREFIXES) + "_"
            for start in {text.index(name, one.span.start) for one in nodes}:
                yield start, prefix.upper() if name.isupper() else prefix


CHANGES = (comments, renamings)
# These rules are about names that resemble each other.
COMPARE_NAMES = {"undefined-variable", "unused-setting", "missing-blank", "missing-dollar"}


def blanked(text):
    """As long and in the same case, but with no keyword left in a comment or a prefix."""
    text = re.sub(r"(?<=# ).*", lambda found: "x" * len(found[0]), text)
    return ANY_PREFIX.sub(lambda found: found[0][:3] + found[0][3:].translate(TO_X), text)


def changed(text, changes, spell=str):
    """The new text, and for each of its lines the number that it had."""
    job, rng = analyze(parse_text(text)), random.Random(0)
    insertions = sorted((one for change in changes for one in change(job, rng)), key=place_order)
    lines = list(range(text.count("\n") + 2))
    for at, new in reversed(insertions):
        if "\n" in new:
            line = text.count("\n", 0, at) + 1
            lines.insert(line, line)
        text = text[:at] + spell(new) + text[at:]
    return text, lines


def place_order(insertion):
    at, new = insertion
    return at, "#" not in new


def python(text):
    (result,) = api.convert(text.encode())
    return blanked(ast.dump(ast.parse(result.code), indent=1)), len(result.diagnostics)


def shell(text):
    (result,) = api.convert(text.encode(), api.Options(shell=True))
    nodes = walk(parse_text(ANY_PREFIX.sub("", result.code)))
    return [(type(one), getattr(one, "text", ""), getattr(one, "name", "")) for one in nodes]


def findings(text, lines):
    (linted,) = api.lint(text.encode(), select=["all"])
    return sorted((lines[one.place.line], one.rule, one.severity) for one in linted.reports)


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.name)
def test_python_stays(path):
    """The layout follows the width of names and the places of comments, so both have those."""
    text = path.read_text(encoding="utf-8")
    new, _ = changed(text, CHANGES)
    neutral, _ = changed(text, CHANGES, blanked)
    assert ANY_PREFIX.search(new) and not ANY_PREFIX.search(neutral)
    assert python(new) == python(neutral)


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.name)
def test_clean_shell_stays(path):
    text = path.read_text(encoding="utf-8")
    new, _ = changed(text, CHANGES)
    assert new.count("#") > text.count("#")
    assert shell(new) == shell(text)


def test_findings_stay():
    differences = {}
    for path in [*SCRIPTS, *LINT_CASES]:
        text = path.read_text(encoding="utf-8-sig")
        changes = [comments] if path.parent.name in COMPARE_NAMES else CHANGES
        before, after = findings(*changed(text, [])), findings(*changed(text, changes))
        if before != after:
            differences[str(path.relative_to(FIXTURES))] = before, after
    assert differences == {}
