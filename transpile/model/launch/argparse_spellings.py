"""How Python's argparse reads a launcher's long options."""

from functools import cache

from transpile.packs import CommandSpec


@cache
def spellings(spec: CommandSpec) -> tuple[str, ...]:
    names = [name for name in spec.options if name.startswith("--")]
    if "underscores" in spec.spelling:
        names = ["--" + name[2:].replace("-", "_") for name in names] + names
    return tuple(dict.fromkeys(names))


@cache
def readings(spec: CommandSpec, flag: str) -> tuple[str, ...]:
    """The options that a flag may stand for. More than one is a usage error."""
    if flag in spec.options or flag in spellings(spec):
        return (flag,)
    if "prefixes" not in spec.spelling or not flag.startswith("--") or flag == "--":
        return ()
    return tuple(name for name in spellings(spec) if name.startswith(flag))
