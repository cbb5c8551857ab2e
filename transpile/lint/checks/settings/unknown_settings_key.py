from collections.abc import Iterator

from transpile.lint.checks.programs._option_names import near_miss
from transpile.lint.checks.settings._settings_rules import SettingsFault, settings_rule
from transpile.lint.similar_names import nearest
from transpile.model.files.named_settings import NamedSettings
from transpile.packs.settings import TOP, SettingsKind

_CLOSE = 0.8


@settings_rule("unknown-settings-key", "error")
def check(named: NamedSettings) -> Iterator[SettingsFault]:
    """Settings for DeepSpeed, accelerate or Ray have a key that is misspelt or misplaced.

    DeepSpeed refuses an unknown key in `zero_optimization`, and accelerate one at the top of its
    file. Elsewhere the setting is ignored. A program may read keys of its own there, so only near
    misses and keys of another section are reported.
    """
    kind = named.kind
    for (*parents, key), entry in named.document.entries.items():
        section = ".".join(parents) or TOP
        if (known := kind.keys.get(section)) is None or key in known:
            continue
        closed, meant = section in kind.closed, near_miss(key, sorted(known))
        home = None if meant else _section_of(key, kind)
        if home:
            advice = f"move it into `{home}`" if home != TOP else "move it to the top level"
        elif meant or closed:
            close = meant or nearest(key, known, _CLOSE)
            advice = (
                f"did you mean `{close}`?" if close else "a fork or another release may have it"
            )
        else:
            continue
        where = f"in `{section}`" if parents else "at the top level"
        outcome = "which stops the job" if closed else "so it has no effect"
        message = f"`{key}` is not a key {where} for {kind.keys_of}, {outcome}"
        certain = closed and bool(meant or home)
        yield SettingsFault(entry.key_at, message, advice, certain)


def _section_of(key: str, kind: SettingsKind) -> str | None:
    """The one section that has a key. A name of one word is too common to tell."""
    homes = [section for section, known in kind.keys.items() if key in known]
    return homes[0] if len(homes) == 1 and "_" in key else None
