"""Put a launcher's own code, its imports and its helpers into the frame of one file."""

import warnings
from dataclasses import dataclass
from functools import cache

import jinja2

from transpile.emit.python import tree as py
from transpile.emit.python.bundle import Import, bundle_for, helper_names, import_lines
from transpile.emit.python.naming import STANDARD_IMPORTS
from transpile.emit.python.passes.line_layout import without_extra_blank_lines
from transpile.emit.python.printing.docstring import UsageText
from transpile.emit.python.printing.statement_printer import print_suite

COMMAND_LINES = ("command_line", "batch_command_line")  # of a folded launcher
_GLOBAL_NAME = py.FixedName | py.Attribute
_PRINT = py.FixedName("print")
_STDERR = py.global_name("sys.stderr")
_PRINTING_HELPERS = (
    "timed",
    "umask",
    "printf",
    "cd_back",
    "pushd",
    "popd",
    "show_path",
    "print_jobs",
    "ulimit",
)


@dataclass(frozen=True)
class PythonOptions:
    python: str | None = None  # the interpreter for the #! line
    helpers_from: str | None = None  # the module to import the helpers from, or else copy them in


@cache
def _frame() -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__, ".")
    frames = jinja2.Environment(loader=loader, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return frames.get_template("frame.py.jinja")


def _own_imports(imports: set[Import], is_shared: bool) -> list[str]:
    """Without the helpers, nothing in a folded launcher uses the `replace` that it offers."""
    unused = "  # noqa: F401" * is_shared
    return [one + unused * one.endswith(" replace") for one in import_lines(imports)]


def _option_tables(module: py.LauncherModule) -> str:
    """Their names, as the command line takes them."""
    scopes = [module.names, *(one.names for one in (module.main, *module.function_defs))]
    names = (scope[one] for one in module.option_tables for scope in scopes if one in scope)
    return "|".join(dict.fromkeys(names))


def print_module(module: py.LauncherModule, usage: UsageText, options: PythonOptions) -> str:
    body = without_extra_blank_lines(module.body)
    used = py.helpers_in(body)
    helpers = bundle_for(module.needs)
    named = [one for line in py.lines_in(body) for one in line if isinstance(one, _GLOBAL_NAME)]
    prints = _PRINT in named or not helpers.names.isdisjoint(_PRINTING_HELPERS)
    for_the_end = {"partial", "signal"} if prints else {"partial"}
    entry = next((one for one in COMMAND_LINES if one in module.features), None)
    if entry:
        used |= {"replace"}  # for those who import the launcher
    starter = "launch_filled_in" if "launch_filled_in" in module.features else "launch_recipe"
    called = {starter, entry} if entry else {"run_main"}
    standard = (used | for_the_end) & STANDARD_IMPORTS.keys()
    imports = helpers.imports | {STANDARD_IMPORTS[name] for name in standard}
    imports -= {STANDARD_IMPORTS["sys"]}  # the frame has it
    # What the script's own code needs goes on top; the helpers keep their imports with them.
    on_top = used | for_the_end if options.helpers_from else used
    own = {one for one in imports if one.bound_name in on_top}
    own_code = print_suite(body, module.names)
    # Python has limits that shell has not, as on nested loops. This raises SyntaxError for them.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(own_code, "<launcher>", "exec", dont_inherit=True)
    return _frame().render(
        python=options.python or "/usr/bin/env python3",
        directives=module.directives,
        docstring=usage.docstring,
        offers_help=usage.offers_help,
        heading=print_suite(module.heading, {}),
        imports=_own_imports(own, is_shared=bool(options.helpers_from)),
        body=own_code,
        helpers_from=options.helpers_from,
        helper_names=sorted((used | called) & helper_names()),
        helper_imports=import_lines(imports - own),
        prints=prints,
        prints_errors=_STDERR in named or "timed" in used,
        helpers=helpers.code,
        starter=starter,
        command_line=entry,
        option_tables=_option_tables(module),
    )
