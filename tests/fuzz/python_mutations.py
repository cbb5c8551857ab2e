"""Changes to a Python program that leave it a program, which changed bytes seldom do."""

import ast
from copy import deepcopy
from functools import cache

from tests.fuzz.seeds import parse_python, programs

# E stands for an expression, N for a name and S for a statement, mostly from the same program.
EXPRESSIONS = r"""
None | True | ... | 0 | -1 | 1e999 | 1j | 0xffffffffffffffffffff | b"x" | "" | " " | "-" | "--"
"\0" | "\ud800" | "²" | "." | "a..b" | "/" | "../x" | "%" | "{" | "${x}" | "*" | "+" | "x.y" | ()
[] | {} | [E] | (E, E) | {E} | {E: E} | {**E} | [*E, *E] | E + E | E - E | E * E | E % E | E|E
-E | not E | E or E | E and E | E if E else E | E == E | E < E | E in E | E is E | E[E] | E[E:E]
E[::E] | E[()] | E.N | E() | E(E) | E(*E) | E(**E) | E(N=E) | lambda: E | lambda N=E, *a, **k: E
(N := E) | f"{E}" | f"--{E!r:{E}}" | [E for N in E if E] | {E: E for N, N in E} | (yield E)
await E | str(E) | int(E) | len(E) | list(E) | dict(E) | zip(E, E) | range(E) | enumerate(E, E)
type(E) | vars(E) | super() | getattr(E, E) | setattr(E, E, E) | isinstance(E, E) | next(E)
issubclass(E, E) | E.format(E) | E.join(E) | E.split(E) | E.replace(E, E) | E.get(E) | E.pop()
E.items() | E.append(E) | E.update(E) | E.__dict__ | E.__name__ | __file__ | sys.argv | os.environ
os.path.join(E, E) | Path(E).parents[E] | Path(E) / E | partial(E, E) | Optional[E] | Literal[E]
Union[E, E] | List[E] | Annotated[E, E] | field(default_factory=E) | dataclasses.fields(E)
"""
STATEMENTS = r"""
E | N = E | N += E | N: E = E | N: E | N, *N = E | E.N = E | E[E] = E | del N | del E[E] | return E
N = [N, N] | N.append(N) | N[E] = N | raise E | assert E | break | continue | global N | nonlocal N
import N | import N.N as N | from N import * | from . import N | from ....N import N as N
if E:\n S\nelse:\n S | for N in E:\n S\nelse:\n S | while E:\n S | with E as N:\n S
try:\n S\nexcept E as N:\n S\nfinally:\n S | match E:\n case [N, *N] if E:\n  S\n case _:\n  S
def N(N=E, /, *N, N=E, **N):\n S\nN() | @E\ndef N():\n S | async def N():\n S | class N(N):\n S
@E\nclass N(E, E, metaclass=E):\n S | @dataclass\nclass N(E):\n N: E = E | def N():\n return N()
for _ in range(60):\n N = (N, N) | for _ in range(60):\n N += N | sys.path.insert(0, E)
"""
_CHAINS = (".a", "()", "[0]", " + a", " | a", " if a else a")


def _rows(table):
    return [row for line in table.strip().split("\n") for row in line.split(" | ")]


_EXPRESSIONS = [ast.parse(row, mode="eval").body for row in _rows(EXPRESSIONS)]
_STATEMENTS = [ast.parse(row.replace(r"\n", "\n")).body for row in _rows(STATEMENTS)]


def _places(tree, kind):
    """Each node of a kind, as its parent, the field, and its index if the field is a list."""
    for parent in ast.walk(tree):
        for field, value in ast.iter_fields(parent):
            for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(node, kind):
                    yield parent, field, index, node


def _put(place, nodes):
    parent, field, index, _ = place
    if index is None:
        setattr(parent, field, nodes[0])
    else:
        getattr(parent, field)[index : index + 1] = nodes


def _parts(trees):
    nodes = [node for tree in trees for node in ast.walk(tree)]
    read = [one for one in nodes if isinstance(getattr(one, "ctx", ast.Load()), ast.Load)]
    names = (getattr(one, field, None) for one in nodes for field in ("id", "attr", "arg"))
    return {
        "E": [one for one in read if isinstance(one, ast.expr)],
        "S": [one for one in nodes if isinstance(one, ast.stmt)],
        "N": [name for name in names if name],
    }


@cache
def _borrowed():
    return _parts(programs())


class _Mutation:
    def __init__(self, tree, chance):
        self.tree, self.chance, self.own = tree, chance, _parts([tree])

    def part(self, kind):
        own = self.own[kind] if self.chance.random() < 0.7 else None
        return deepcopy(self.chance.choice(own or _borrowed()[kind]))

    def filled(self, node, old):
        """A template with its gaps filled, some by the node whose place it takes."""
        match node:
            case ast.Expr(value=ast.Name(id="S")):
                return deepcopy(old) if isinstance(old, ast.stmt) else self.part("S")
            case ast.Name(id="E"):
                kept = isinstance(old, ast.expr) and self.chance.random() < 0.5
                return deepcopy(old) if kept else self.expression(None)
            case ast.AST():
                fields = {name: self.filled(value, old) for name, value in ast.iter_fields(node)}
                return ast.copy_location(type(node)(**fields), node)
            case list():
                return [self.filled(one, old) for one in node]
            case "N" | "N.N":
                return ".".join(self.part("N") for _ in node.split("."))
        return node

    def expression(self, old):
        if self.chance.random() < (0.7 if old else 0.3):
            return self.filled(self.chance.choice(_EXPRESSIONS), old)
        return self.part("E")

    def apply(self):
        kind = self.chance.choice((ast.expr, ast.expr, ast.stmt, ast.stmt, ast.Call))
        if not (places := list(_places(self.tree, kind))):
            return
        place = self.chance.choice(places)
        old = place[-1]
        if kind is ast.expr:
            _put(place, [self.expression(old)])
        elif kind is ast.stmt:
            new = self.filled(self.chance.choice(_STATEMENTS), old)
            _put(place, self.chance.choice(([], new, [*new, old], [old, self.part("S")])))
        elif self.chance.random() < 0.5:
            old.keywords.append(ast.keyword(self.part("N"), self.expression(None)))
        else:
            old.args = self.chance.choice((old.args[1:], [*old.args, self.expression(None)]))


def mutate_python(body, chance):
    """The same bytes if the program is broken, or if no mutant of it parses."""
    for _ in range(5):
        if not (tree := parse_python(body)):
            break
        try:
            mutation = _Mutation(tree, chance)
            for _ in range(chance.randint(1, 3)):
                mutation.apply()
            if chance.random() < 0.03 and (names := list(_places(tree, ast.Name))):
                name = chance.choice(names)[-1]
                name.id += chance.choice(_CHAINS) * chance.choice((200, 600))
            mutant = ast.unparse(tree).encode()
        except (ValueError, RecursionError):  # it cannot be printed
            continue
        if parse_python(mutant):
            return mutant
    return body
