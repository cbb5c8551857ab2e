"""Put a launcher's own code, its imports and its helpers into the frame of one file."""

import warnings
from dataclasses import dataclass
from functools import cache

import jinja2

from transpile.emit.python import tree as py
from transpile.emit.python.bundle import bundle_for, helper_names, import_lines
from transpile.emit.python.naming import STANDARD_IMPORTS
from transpile.emit.python.passes.line_layout import without_extra_blank_lines
from transpile.emit.python.printing.docstring import UsageText
from transpile.emit.python.printing.statement_printer import print_suite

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


def _prints(body: py.Suite, helpers: frozenset[str]) -> bool:
    """Does the script write to its standard output itself?"""
    in_body = any(py.FixedName("print") in line for line in py.lines_in(body))
    return in_body or not helpers.isdisjoint(_PRINTING_HELPERS)


def print_module(module: py.LauncherModule, usage: UsageText, options: PythonOptions) -> str:
    body = without_extra_blank_lines(module.body)
    used = py.helpers_in(body)
    helpers = bundle_for(module.needs)
    prints = _prints(body, helpers.names)
    for_the_end = {"partial", "signal"} if prints else {"partial"}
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
        imports=import_lines(own),
        body=own_code,
        helpers_from=options.helpers_from,
        helper_names=sorted((used | {"launch"}) & helper_names()),
        helper_imports=import_lines(imports - own),
        prints=prints,
        prints_errors=any(_STDERR in line for line in py.lines_in(body)) or "timed" in used,
        helpers=helpers.code,
    )
