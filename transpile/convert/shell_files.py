"""Deliver a script as shell: under the output folder, in place, or back to the caller."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from transpile.batches.writing import write_atomically
from transpile.convert.results import Options, Result, Status
from transpile.convert.translation import Translation


def deliver_shell(translation: Translation, options: Options) -> Result:
    script, shell = translation.script, translation.shell
    result = translation.result(Status.FAILED)
    if shell is None:
        return result
    result = replace(result, code=shell.text, data=shell.data, previous=shell.before)
    if options.folder is None and (script.path is None or not options.in_place):
        state = Status.UNCHANGED if shell.text == shell.before else Status.OUTDATED
        return replace(
            result, status=Status.RETURNED if options.write else state, output=script.path
        )
    output = options.folder / script.relative if options.folder else Path(script.name)
    is_input = script.path is not None and os.path.realpath(output) == os.path.realpath(script.path)
    try:
        existing = output.read_bytes() if os.path.lexists(output) else None
        earlier = shell.before if is_input else existing and existing.decode(errors="replace")
        result = replace(result, output=output, previous=earlier or None)
        if existing == shell.data:
            return replace(result, status=Status.UNCHANGED)
        if not options.write:
            return replace(result, status=Status.OUTDATED)
        if is_input and not options.in_place:
            return result.failed(f"{output} is the script itself; --in-place changes it")
        if existing is not None and not (is_input or options.force):
            return result.failed(f"{output} exists; --diff compares, and --force replaces it")
        if is_input and output.stat().st_nlink > 1:
            return result.failed("not changed: replacing it would part it from its hard links")
        mode = script.path.stat().st_mode & 0o777 if script.path else 0o777
        # A link stays a link: the file behind it changes.
        write_atomically(Path(os.path.realpath(output)) if is_input else output, shell.data, mode)
    except OSError as error:
        return result.failed(f"cannot write {output}: {error.strerror}")
    return replace(result, status=Status.WRITTEN)
