import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, LintContext, labelled, rule
from transpile.lint.checks.commands._peeled_calls import peeled_calls
from transpile.lint.checks.launching._option_values import is_interpreter
from transpile.model.ir.values import Field
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import Option, is_flag, is_opaque, program_options
from transpile.packs import OptionSpec

_IMAGE = re.compile(r"(?i)image|img|sif|container")


@rule("container-flag-after-image", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An option of docker or singularity stands after the image.

    All that follows the image is the container's command, so `--nv` or `--gpus all` there gives
    no devices, and is run as a program. Move the option ahead of the image.
    """
    runtimes = [one for one in context.rules.wrappers.values() if "image" in one.operands]
    names = {command[0] for one in runtimes for command in one.commands}
    for layers, program in peeled_calls(context, names):
        if not layers or layers[-1].spec not in runtimes or layers[-1].option("--entrypoint"):
            continue
        layer = layers[-1]
        found = _behind_variable(layer, program) or _behind_image(layer, program)
        if found and (span := context.word_span(found[1].words[0])):
            image = context.word_span(found[0])
            yield Finding(
                span,
                f"{found[1].spelling} follows the image, so it goes to the container, "
                f"and not to {layer.command[0]}",
                "move it ahead of the image",
                labelled(image, "the options end here"),
            )


def _behind_variable(layer: Layer, program: Program) -> tuple[Field, Option] | None:
    """Where the interpreter is left to be the image, an input ahead of it must be the image."""
    image = layer.option("image")
    if image is None or not is_interpreter(image.words[0]) or program.kind == "command":
        return None
    unknown = [
        (one, following) for one, following in pairwise(layer.options) if one.kind == "unknown"
    ]
    if len(unknown) == 1 and unknown[0][1].kind == "flag":
        return unknown[0][0].words[0], unknown[0][1]
    return None


def _behind_image(layer: Layer, program: Program) -> tuple[Field, Option] | None:
    image = layer.option("image")
    if image is None or not is_flag(program.word):
        return None
    if is_opaque(image.words[0]) and not _IMAGE.search(str(image)):
        return None  # it may hold more options
    follows_input = any(one.kind == "unknown" for one in layer.options)
    if follows_input and not _IMAGE.search(str(image)) and ":" not in image.words[0].known_start:
        return None  # the input may be the image, and this word the command
    # Otherwise the image's entry point may take them.
    has_command = layer.command[-1].text == "exec" or any(map(is_interpreter, program.arguments))
    for option in program_options((program.word, *program.arguments)):
        known = layer.spec.option(option.spelling)
        if option.spelling == "-it" or (known and (has_command or _is_own(layer, known, option))):
            return image.words[0], option
        if len(option.values) > 1 or option.kind != "flag":
            break  # the command begins
    return None


def _is_own(layer: Layer, known: OptionSpec, option: Option) -> bool:
    """An entry point may have a `-v`, an `-e` or a `--gpus` too, but not with such a value."""
    value = str(option.value or "")
    if known.name == "--volume":
        return ":" in value
    if known.name in layer.spec.environment_options:
        return "=" in value
    return known.name in layer.spec.own_options and not value.isdigit()
