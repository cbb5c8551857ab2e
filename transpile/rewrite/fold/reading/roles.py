"""What a script's variables are for, so that another name does not hide them."""

from collections.abc import Collection

from transpile.rewrite.fold.outline import (
    Body,
    Computed,
    Constant,
    Phrase,
    arguments_in,
    statements_in,
)


def roles_of(body: Body, renamable: Collection[str]) -> dict[str, str]:
    """For each variable, the option whose value it is; of several, the shortest."""
    options: dict[str, set[str]] = {}
    for statement in statements_in(body):
        for argument in arguments_in(statement):
            name = _variable(argument.values[0]) if len(argument.values) == 1 else ""
            if argument.name and name in renamable:
                options.setdefault(name, set()).add(argument.name)
    roles = {name: min(sorted(found), key=len) for name, found in options.items()}
    for statement in body.statements:  # the others are told by how they are worked out
        value, name = statement.value, statement.variable
        if value and value.text is None and name in renamable and name not in roles:
            roles[name] = ascii(value.frame)
    return roles


def _variable(phrase: Phrase) -> str:
    piece = phrase.pieces[0] if len(phrase.pieces) == 1 else None
    if isinstance(piece, Computed) and isinstance(text := piece.parts[0], str):
        return text.removeprefix("${").removesuffix("}")
    return piece.setting if isinstance(piece, Constant) else ""
