"""The text of `transpile rules`."""

import inspect
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

import typer

from transpile.cli import terminal
from transpile.lint.rule_catalog import catalog
from transpile.packs import load_rules
from transpile.packs.framework_ports import FrameworkPort, Need

_CATALOGS = (
    "transpile.rewrite.clean.cleanup_docs",
    "transpile.rewrite.ports.accelerators.accelerator_rule_docs",
    "transpile.rewrite.ports.launchers.launcher_rule_docs",
)


def show_rules(rule: str | None, folders: list[Path]) -> None:
    """All of them, or the one that is named."""
    packs = load_rules(folders)
    docs: dict[str, str] = {}
    for module in _CATALOGS:
        docs |= import_module(module).RULE_DOCS
    checks = catalog()
    entries = {f"{kind}.{name}": entry for (kind, name), entry in packs.entries.items()}
    if rule is None:
        for group in sorted({one.group for one in checks.values()}):
            rows = [(c.id, c.severity, c.summary) for c in checks.values() if c.group == group]
            terminal.show_result(terminal.format_table(f"Lint rules, group {group}:", rows) + "\n")
        rewrites = [(name, text.strip().splitlines()[0]) for name, text in docs.items()]
        terminal.show_result(terminal.format_table("Clean-ups and ports:", rewrites))
        lines = ["", "In the rule packs:"]
        for kind in dict.fromkeys(kind for kind, _ in packs.entries):
            lines.append(
                f"  {kind}: {', '.join(name for one, name in packs.entries if one == kind)}"
            )
    elif check := checks.get(rule):
        heading = f"{rule} (lint {check.severity}, group {check.group})"
        lines = [heading, "", *check.documentation.split("\n")]
    elif rule in docs:
        lines = [rule, "", *inspect.cleandoc(docs[rule]).split("\n")]
    elif rule in entries:
        lines = [rule, "", *_described(entries[rule])]
    else:
        near = get_close_matches(rule, {*checks, *docs, *entries}, 3)
        advice = f"did you mean {' or '.join(near)}?" if near else "`transpile rules` lists them"
        raise typer.BadParameter(f"no such rule; {advice}", param_hint="ID")
    terminal.show_result("".join(terminal.printable(line) + "\n" for line in lines))


def _described(entry: object) -> list[str]:
    """The fields of a pack's entry that are set."""
    if isinstance(entry, FrameworkPort):
        return [entry.title, *(line for need in entry.needs for line in _described_need(need))]
    names = [field.name for field in fields(entry)] if is_dataclass(entry) else []
    return [f"{name}: {_shown(value)}" for name in names if (value := getattr(entry, name))]


def _described_need(need: Need) -> list[str]:
    places = f"from {' '.join(need.origins)} to {' '.join(need.to)}".removeprefix("from * ")
    places += f" but {' '.join(need.not_to)}" * bool(need.not_to)
    what = need.operand or " ".join(one.text for one in need.settings) or "the command"
    lines = [
        f"{need.action} {what}",
        *([f"when {need.condition}"] if need.condition != "True" else []),
        f"why: {need.why}",
        f"source: {need.source} ({need.versions})",
    ]
    level = "usual" if need.usual else "needed"
    return ["", f"{need.id}: {level} {places}, {need.confidence}", *(f"  {one}" for one in lines)]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        simple = all(isinstance(one, str | tuple) for one in value.values())
        return ", ".join(
            f"{key} = {_shown(one)}" if simple else str(key) for key, one in value.items()
        )
    if isinstance(value, tuple | list | frozenset):
        return " ".join(map(_shown, sorted(value) if isinstance(value, frozenset) else value))
    return str(value)
