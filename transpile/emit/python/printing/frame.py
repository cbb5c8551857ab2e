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


@dataclass(frozen=True)
class PythonOptions:
    python: str | None = None  # the interpreter for the #! line
    helpers_from: str | None = None  # the module to import the helpers from, or else copy them in


@cache
def _frame() -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__, ".")
    frames = jinja2.Environment(loader=loader, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return frames.get_template("frame.py.jinja")


def print_module(module: py.LauncherModule, usage: UsageText, options: PythonOptions) -> str:
    body = without_extra_blank_lines(module.body)
    used = py.helpers_in(body)
    helpers = bundle_for(used | module.features)
    imports = helpers.imports | {STANDARD_IMPORTS[name] for name in used & STANDARD_IMPORTS.keys()}
    imports -= {STANDARD_IMPORTS["sys"]}  # the frame has it
    # What the script's own code needs goes on top; the helpers keep their imports with them.
    own = {one for one in imports if one.bound_name in used}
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
        helpers=helpers.code,
    )
