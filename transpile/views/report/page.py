"""The report as one page that needs no other file."""

from __future__ import annotations

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from transpile import __version__
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.results import Options, Result
from transpile.driver.files.finding import Input
from transpile.driver.files.writing import write_atomically
from transpile.verify.results import Verification
from transpile.views.report.destination import objection
from transpile.views.report.reviews import Review, reviews

_NONE = "none found"
# Each tile's label, the tag that it filters by, and whether it is shown for a count of zero.
_TILES = (
    ("converted", "converted", True),
    ("need a person", "needs a person", True),
    ("refused", "refused", True),
    ("left as shell", "left as shell", False),
    ("with warnings", "warning", False),
    ("verified", "same", True),
    ("differ", "differs", False),
    ("not verified", "not verified", False),
)


def render_page(
    results: Sequence[Result],
    outcomes: Mapping[Path, Verification | Diagnostic],
    not_found: Sequence[Diagnostic],
    starts: Mapping[Input, str],
    options: Options,
) -> str:
    """`not_found` are paths that gave no script, and `starts` the commands that ports ask for."""
    scripts = reviews(results, outcomes, not_found, starts)
    tags = [_tags(one) for one in scripts]
    counts = Counter(tag for some in tags for tag in some)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "separators": (",", ":"),
        "default": vars,
    }
    style, program = _resource("report.css"), _resource("report.js")
    return environment.from_string(_resource("report.html")).render(
        version=__version__,
        title=_title(options),
        scripts=scripts,
        tags=tags,
        folder=_common_folder(scripts),
        verified=bool(outcomes),
        tiles=[(label, tag, counts[tag]) for label, tag, always in _TILES if always or counts[tag]],
        found={
            title: [(tag, count) for tag, count in counts.most_common() if tag.startswith(kind)]
            for title, kind in (("Accelerators", "accelerator:"), ("Launchers", "launcher:"))
        },
        style=Markup(style),
        program=Markup(program),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(program)}",
    )


def write_page(path: Path, page: str, force: bool) -> None:
    """Raises ScriptError. A link stays a link: the file behind it changes."""
    if reason := objection(path, force):
        raise ScriptError(Diagnostic("error", reason, "--report"))
    try:
        write_atomically(Path(os.path.realpath(path)), page.encode(), 0o666)
    except OSError as error:
        message = f"cannot write the report: {error.strerror}"
        raise ScriptError(Diagnostic("error", message, str(path))) from None


def _tags(review: Review) -> list[str]:
    return [
        review.state,
        *filter(None, [review.verdict]),
        *{one.kind for one in review.remarks if one.kind == "warning"},
        f"accelerator:{review.accelerator or _NONE}",
        *(f"launcher:{name}" for name in review.launchers or [_NONE]),
    ]


def _title(options: Options) -> str:
    language = "shell" if options.shell else "Python"
    if ports := " and ".join(filter(None, [options.accelerator, options.launcher])):
        return f"Port to {ports}, as {language}"
    return f"Conversion to {language}"


def _common_folder(scripts: Sequence[Review]) -> str:
    start = os.path.commonprefix([one.name for one in scripts]).rstrip("/")
    whole = f"{start}/"
    if start and all(one.name.startswith(whole) and one.name != whole for one in scripts):
        return whole
    return start[: start.rfind("/") + 1]


def _resource(name: str) -> str:
    return (files("transpile.views.report") / "templates" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
