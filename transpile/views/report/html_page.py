"""The report as one page that needs no other file."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from transpile import __version__
from transpile.views.report.page_data import ScriptPage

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
_FOLD_TILES = (("folded", "folded", True), ("stayed", "stayed", True), *_TILES[1:])


def render_page(
    title: str, scripts: Sequence[ScriptPage], verified: bool, folded: bool = False
) -> str:
    tiles = _FOLD_TILES if folded else _TILES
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
        title=title,
        scripts=scripts,
        tags=tags,
        folder=_common_folder(scripts),
        verified=verified,
        tiles=[(label, tag, counts[tag]) for label, tag, always in tiles if always or counts[tag]],
        found={
            title: [(tag, count) for tag, count in counts.most_common() if tag.startswith(kind)]
            for title, kind in (("Accelerators", "accelerator:"), ("Launchers", "launcher:"))
        },
        style=Markup(style),
        program=Markup(program),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(program)}",
    )


def _tags(script: ScriptPage) -> list[str]:
    return [
        script.state,
        *filter(None, [script.verdict]),
        *{one.kind for one in script.remarks if one.kind == "warning"},
        f"accelerator:{script.accelerator or _NONE}",
        *(f"launcher:{name}" for name in script.launchers or [_NONE]),
    ]


def _common_folder(scripts: Sequence[ScriptPage]) -> str:
    start = os.path.commonprefix([one.name for one in scripts]).rstrip("/")
    whole = f"{start}/"
    if start and all(one.name.startswith(whole) and one.name != whole for one in scripts):
        return whole
    return start[: start.rfind("/") + 1]


def _resource(name: str) -> str:
    return (files("transpile.views.report") / "templates" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
