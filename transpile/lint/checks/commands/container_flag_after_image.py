from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.commands._peeled_calls import peeled_calls
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import Option, is_flag, is_opaque, program_options


@rule("container-flag-after-image", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An option of docker or singularity stands after the image.

    All that follows the image is the container's command, so `--nv` or `--gpus all` there gives
    no devices, and is run as a program. Move the option ahead of the image.
    """
    runtimes = [one for one in context.rules.wrappers.values() if "image" in one.operands]
    names = {command[0] for one in runtimes for command in one.commands}
    for layers, program in peeled_calls(context, names):
        layer = layers[-1] if layers else None
        image = layer.option("image") if layer else None
        if layer is None or image is None or not is_flag(program.word):
            continue
        if _may_hold_options(image) or layer.option("--entrypoint"):
            continue
        if (option := _misplaced(layer, program)) and (span := context.word_span(option.words[0])):
            place = context.word_span(image.words[0])
            yield Finding(
                span,
                f"{option.spelling} follows the image, so it goes to the container, "
                f"and not to {layer.command[0]}",
                "move it ahead of the image",
                (Label(place, "the options end here"),) if place else (),
            )


def _may_hold_options(image: Option) -> bool:
    word = image.words[0]
    return is_opaque(word) and not any(
        part in str(word).lower() for part in ("image", "img", "sif", "container")
    )


def _misplaced(layer: Layer, program: Program) -> Option | None:
    spec = layer.spec
    options = program_options((program.word, *program.arguments))
    if layer.command[-1].text == "exec":  # no entry point could take it
        return options[0] if spec.option(options[0].spelling) else None
    for option in options:
        known = spec.option(option.spelling)
        if option.spelling == "-it" or (known and _is_for_runtime(layer, known.name, option)):
            return option
        if len(option.values) > 1 or option.kind != "flag":
            break  # the command begins
    return None


def _is_for_runtime(layer: Layer, name: str, option: Option) -> bool:
    """An image's entry point may have a `-v` or an `-e` of its own, but not with such a value."""
    value = str(option.value or "")
    if name == "--volume":
        return ":" in value
    if name in layer.spec.environment_options:
        return "=" in value
    return name in layer.spec.own_options and (name != "--gpus" or not value[:1].isdigit())
