from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.ir.values import constant, render

_LOWER, _UPPER = "ROCR_VISIBLE_DEVICES", ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")


@rule("device-lists-clash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Two visible-device lists on AMD or Hygon devices do not fit together.

    `ROCR_VISIBLE_DEVICES` filters first and renumbers what is left, and the HIP or CUDA list then
    counts within that. Where the HIP and CUDA lists differ, the CUDA one is ignored, and vLLM, Ray
    and verl stop. Set one list.
    """
    places = {write.name: write.span for write in context.own_writes}
    for launch in context.launches:
        lists = {
            name: launch.environment[name]
            for name in (_LOWER, *_UPPER)
            if name in launch.environment
        }
        upper = next((name for name in _UPPER if name in lists), None)
        if upper is None or len(lists) < 2:
            continue
        chosen, other = constant(lists[upper]), _LOWER if _LOWER in lists else _UPPER[1]
        left = constant(lists[other])
        span = places.get(upper, launch.span)
        labels = (Label(places[other], "the other list"),) if other in places else ()
        if other != _LOWER:
            if chosen and left and chosen != left:
                message = f"{upper}={chosen} and {other}={left} differ; HIP ignores the second"
                yield Finding(span, message, "set one of them", labels, severity="warning")
        elif chosen is None or left is None:
            if render(lists[upper]) == render(lists[other]):
                message = f"{upper} counts within {_LOWER}, so the same list works only from 0"
                yield Finding(span, message, "set one of them", labels, severity="warning")
        elif missing := [
            one for one in chosen.split(",") if one.isdigit() and int(one) >= len(left.split(","))
        ]:
            message = f"{upper} asks for device {missing[0]}, but {_LOWER}={left} leaves only "
            message += f"0 to {left.count(',')}"
            yield Finding(span, message, "set one of them", labels, launch.variant.conditions)
