"""Rule packs: what is known about launchers, wrappers, platforms and environments, as data."""

from transpile.packs.commands import CommandSpec, OptionSpec, Scope
from transpile.packs.environment import Platform
from transpile.packs.loading import load_rules
from transpile.packs.rules import Rules
from transpile.packs.table import RuleError

__all__ = ["CommandSpec", "OptionSpec", "Platform", "RuleError", "Rules", "Scope", "load_rules"]
