"""Options and words that name a vendor, its kind of device, or its collective library."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.files.framework_uses import FrameworkUse
from transpile.packs.framework_ports import FrameworkPort, Need
from transpile.packs.settings import dashed
from transpile.rewrite.ports.accelerators.port_context import PortContext


def torch_names(context: PortContext, accelerator: str) -> tuple[str, str]:
    """What PyTorch calls its device and its collective backend; empty where no pack says."""
    entries = context.rules.of_type(FrameworkPort)
    found = (one.names[accelerator] for one in entries if accelerator in one.names)
    return next(found, ("", ""))


def foreign_name(context: PortContext, word: str) -> str | None:
    """A task, if the word is or assigns a vendor's own device or backend, as `D=npu:0` does."""
    source, target = context.source.id, context.target.id
    name = word.rpartition("=")[2].partition(":")[0]
    names = torch_names(context, source), torch_names(context, target)
    # CUDA's names are common words, and the vendors' adaptors often translate them.
    for kind, old, new, cuda in zip(
        ("device", "backend"), *names, torch_names(context, "cuda"), strict=True
    ):
        if new and old and name == old and old not in (new, cuda):
            return f"if {old} here is PyTorch's {kind} for {source}, change it to {new}"
    return None


def choices(context: PortContext, use: FrameworkUse, need: Need) -> Iterator[tuple[str, str, bool]]:
    """Each option of a `choose` need for which the program's source knows a name of the target.

    With it come that name, and whether the command has one of the old accelerator there.
    """
    old, new = (
        (*torch_names(context, one.id), *one.aliases) for one in (context.source, context.target)
    )
    for spelling in use.interface.by_spelling if use.interface else ():
        if not any(fnmatchcase(dashed(spelling), dashed(one.name)) for one in need.settings):
            continue
        known = use.values_of(spelling)
        values = [one for one in new if one and one in known]
        given = {one.text for one in use.named(spelling)}
        if not values or given & set(new):
            continue
        if given and given <= set(old):
            is_backend = old[1] in given
            if alike := [one for one in values if (one == new[1]) is is_backend]:
                yield spelling, alike[0], True
        elif given <= {None} and values[0] not in old:  # gloo or cpu is the owner's choice
            # A program that knows only CUDA's names needs no telling to use them.
            if values[0] not in torch_names(context, "cuda") or known & set(old):
                yield spelling, values[0], False
