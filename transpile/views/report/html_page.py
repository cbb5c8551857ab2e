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
from transpile.views.report.outcomes import OUTCOMES, SAFE, outcome_of
from transpile.views.report.page_data import ScriptPage

_NONE = "none found"
_PROGRAMS = ("report.js", "panes.js", "navigation.js")  # the last starts the page


def render_page(title: str, scripts: Sequence[ScriptPage], verified: bool) -> str:
    tags = [_tags(one) for one in scripts]
    counts = {
        kind: Counter(value for some in tags for value in some[kind])
        for kind in ("result", "verification", "accelerator", "launcher")
    }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "separators": (",", ":"),
        "default": vars,
    }
    style, program = _resource("report.css"), "\n".join(map(_resource, _PROGRAMS))
    return environment.from_string(_resource("report.html")).render(
        version=__version__,
        title=title,
        scripts=scripts,
        tags=tags,
        folder=_common_folder(scripts),
        verified=verified,
        keys=_keys(scripts),
        counts=counts,
        safe=SAFE,
        outcomes=[one for one in OUTCOMES if one.name == SAFE or counts["result"][one.name]],
        style=Markup(style),
        program=Markup(program),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(program)}",
    )


def _tags(script: ScriptPage) -> dict[str, Sequence[str]]:
    """What each filter can find it by. A filter has the same name in a link."""
    return {
        "result": [outcome_of(script)],
        "verification": [script.verdict] if script.verdict else [],
        "accelerator": [script.accelerator or _NONE],
        "launcher": script.launchers or [_NONE],
    }


def _keys(scripts: Sequence[ScriptPage]) -> list[str]:
    """The name of each in a link. Masking can make two names alike."""
    seen: Counter[str] = Counter()
    keys = []
    for one in scripts:
        seen[one.name] += 1
        keys.append(one.name if seen[one.name] == 1 else f"{one.name} ({seen[one.name]})")
    return keys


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
