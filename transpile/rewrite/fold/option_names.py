"""Which spellings may name the same option of a program."""


def option_identity(name: str) -> str:
    """Equal for `--use_x=`, `--use-x (2)` and `--no-use-x`, whose order has to be kept."""
    plain = name.partition(" ")[0].partition("=")[0].lstrip("+~-").replace("_", "-")
    return plain.removeprefix("no-")
