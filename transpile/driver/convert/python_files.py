"""Deliver a script as a Python launcher, in the place that was chosen for it."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from transpile.driver.convert.delivery import Delivery
from transpile.driver.convert.results import Options, Status
from transpile.driver.convert.shared_runtime import HelperFileError, plan_helpers
from transpile.driver.convert.translation import Translation
from transpile.driver.files.access import launcher_mode
from transpile.driver.files.provenance import other_source, source_for_header
from transpile.driver.files.writing import Write
from transpile.emit.header import read_generated, with_source


def plan_launcher(translation: Translation, output: Path, options: Options) -> Delivery:
    script, code = translation.script.path, translation.code
    if code is None:
        return Delivery(translation, translation.result(Status.FAILED))
    earlier = read_generated(output)
    # The header alone is no reason to rewrite a file: the tree may only have been moved.
    up_to_date = earlier is not None and earlier.text == with_source(code, earlier.source)
    if earlier and up_to_date:
        code = earlier.text
    elif script:
        code = with_source(code, source_for_header(script, output))
    previous = earlier.text if earlier else None
    result = replace(
        translation.result(Status.WRITTEN), output=output, code=code, previous=previous
    )
    delivery = Delivery(translation, result)
    try:
        writes = [] if translation.standalone else plan_helpers(output.parent, options)
    except HelperFileError as error:
        return delivery.fail(str(error))
    if not up_to_date:
        seen = earlier.data if earlier else None
        writes.append(Write(output, code.encode(), seen, launcher_mode(script), script))
    if not (writes and options.write):
        status = Status.OUTDATED if writes else Status.UNCHANGED
        return Delivery(translation, replace(result, status=status))
    if earlier and not (up_to_date or options.force):
        advice = "--diff shows what would be lost, and --force replaces it"
        if script and (other := other_source(script, output, earlier)):
            source = os.path.relpath(other)
            return delivery.fail(f"{output} was generated from another script, {source}; {advice}")
        if earlier.edited:
            return delivery.fail(f"{output} was edited after it was generated; {advice}")
    delivery.writes = writes
    return delivery
