"""Deliver a script as shell: under the output folder, in place, or back to the caller."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from transpile.driver.convert.delivery import Delivery
from transpile.driver.convert.results import Options, Status
from transpile.driver.convert.translation import Translation
from transpile.driver.files.access import script_mode
from transpile.driver.files.finding import Input, is_script
from transpile.driver.files.provenance import is_recorded_output
from transpile.driver.files.writing import Write, content_of, edit_in_place


def plan_shell(translation: Translation, options: Options) -> Delivery:
    script, shell = translation.script, translation.shell
    result = translation.result(Status.FAILED)
    if shell is None:
        return Delivery(translation, result)
    result = replace(result, code=shell.text, data=shell.data, previous=shell.before)
    if options.folder is None and (script.path is None or not options.in_place):
        state = Status.UNCHANGED if shell.text == shell.before else Status.OUTDATED
        status = Status.RETURNED if options.write else state
        return Delivery(translation, replace(result, status=status, output=script.path))
    output = options.folder / script.relative if options.folder else Path(script.name)
    is_input = script.path is not None and os.path.realpath(output) == os.path.realpath(script.path)
    delivery = Delivery(translation, replace(result, output=output))
    try:
        existing = shell.old_data if is_input else content_of(output)
        earlier = shell.before if is_input else existing and existing.decode(errors="replace")
        changes = Status.WRITTEN if options.write else Status.OUTDATED
        status = Status.UNCHANGED if existing == shell.data else changes
        delivery.result = replace(delivery.result, status=status, previous=earlier or None)
        if status is not Status.WRITTEN:
            return delivery
        if is_input and not options.in_place:
            return delivery.fail(f"{output} is the script itself; --in-place changes it")
        if is_input:
            write = edit_in_place(output, shell.old_data, shell.data)
        elif existing is not None and (reason := _objection(script, output, options)):
            return delivery.fail(reason)
        else:
            write = Write(output, shell.data, existing, script_mode(script.path), script.path)
    except OSError as error:
        return delivery.fail(f"cannot write {output}: {error.strerror}")
    delivery.writes.append(write)
    return delivery


def _objection(script: Input, output: Path, options: Options) -> str | None:
    """Why a file that is in the output's place has to stay."""
    place = output.resolve()
    if place in options.given:
        return f"{output} is another of the scripts to convert; give another -o"
    searched = script.searched is not None and place.is_relative_to(script.searched.resolve())
    if searched and is_script(output) and not is_recorded_output(output):
        advice = "give another -o, or delete it if it is an earlier output"
        return f"{output} is one of the scripts in {script.searched}; {advice}"
    return None if options.force else f"{output} exists; --diff compares, and --force replaces it"


def without_outputs(scripts: Sequence[Input], options: Options) -> list[Input]:
    """Leave out what a search found of an earlier run into the same folder."""
    if options.folder is None:
        return list(scripts)
    folder = Path(os.path.realpath(options.folder))
    places = {
        one: one.path.parent.resolve() / one.path.name
        for one in scripts
        if one.searched and one.path
    }
    writes_shell = options.shell or options.ports
    copies = {folder / one.relative for one in scripts if folder / one.relative != places.get(one)}

    def is_output(place: Path) -> bool:
        if writes_shell and place in copies:
            return True
        return place.is_relative_to(folder) and is_recorded_output(place)

    kept = [one for one in scripts if one not in places or not is_output(places[one])]
    return kept or list(scripts)  # a folder of outputs may be converted in its turn
