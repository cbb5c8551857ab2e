"""A small typed tree for the Python that launchers are made of. Import it as `py`."""

# ruff: noqa: F403
from transpile.emit.python.tree.builders import *
from transpile.emit.python.tree.expressions import *
from transpile.emit.python.tree.launcher import *
from transpile.emit.python.tree.literals import *
from transpile.emit.python.tree.precedence import *
from transpile.emit.python.tree.size import *
from transpile.emit.python.tree.statements import *
from transpile.emit.python.tree.symbols import *
