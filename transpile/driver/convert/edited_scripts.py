"""Plan where an edited shell script goes: the output folder, its own file, or the caller."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Status
from transpile.driver.convert.translation import Translation
from transpile.driver.convert.write_plan import WritePlan
from transpile.driver.files.atomic_writes import FileWrite, content_of, edit_in_place
from transpile.driver.files.permissions import script_mode
from transpile.driver.files.provenance import is_recorded_output
from transpile.driver.files.script_search import InputScript, is_script


def plan_edited_script(translation: Translation, options: Options) -> WritePlan:
    script, source, text = translation.script, translation.source, translation.edited
    assert source, "only a script that was rewritten can be saved"
    old_data, data = source.encode(source.text), source.encode(text)
    result = replace(translation.result(Status.FAILED), code=text, data=data, previous=source.text)
    if options.folder is None and (script.path is None or not options.in_place):
        state = Status.UNCHANGED if text == source.text else Status.OUTDATED
        status = Status.RETURNED if options.write else state
        return WritePlan(translation, replace(result, status=status, output=script.path))
    output = options.folder / script.relative if options.folder else Path(script.name)
    is_input = script.path is not None and os.path.realpath(output) == os.path.realpath(script.path)
    plan = WritePlan(translation, replace(result, output=output))
    try:
        existing = old_data if is_input else content_of(output)
        earlier = source.text if is_input else existing and existing.decode(errors="replace")
        changes = Status.WRITTEN if options.write else Status.OUTDATED
        status = Status.UNCHANGED if existing == data else changes
        plan.result = replace(plan.result, status=status, previous=earlier or None)
        if status is not Status.WRITTEN:
            return plan
        if is_input and not options.in_place:
            return plan.fail(f"{output} is the script itself; --in-place changes it")
        if is_input:
            write = edit_in_place(output, old_data, data)
        elif existing is not None and (reason := _why_it_stays(script, output, options)):
            return plan.fail(reason)
        else:
            write = FileWrite(output, data, existing, script_mode(script.path), script.path)
    except OSError as error:
        return plan.fail(f"cannot write {output}: {error.strerror}")
    plan.writes.append(write)
    return plan


def _why_it_stays(script: InputScript, output: Path, options: Options) -> str | None:
    """None if the file that is in the output's place may be replaced."""
    place = output.resolve()
    if place in options.given:
        return f"{output} is another of the scripts to convert; give another -o"
    searched = script.searched is not None and place.is_relative_to(script.searched.resolve())
    if searched and is_script(output) and not is_recorded_output(output):
        advice = "give another -o, or delete it if it is an earlier output"
        return f"{output} is one of the scripts in {script.searched}; {advice}"
    return None if options.force else f"{output} exists; --diff compares, and --force replaces it"


def without_outputs(scripts: Sequence[InputScript], options: Options) -> list[InputScript]:
    """Leave out the scripts that a search found, but that an earlier run wrote into the folder."""
    if options.folder is None:
        return list(scripts)
    folder = Path(os.path.realpath(options.folder))
    places = {
        one: one.path.parent.resolve() / one.path.name
        for one in scripts
        if one.searched and one.path
    }
    writes_shell = options.target.edits_script or options.ports
    copies = {folder / one.relative for one in scripts if folder / one.relative != places.get(one)}

    def is_output(place: Path) -> bool:
        if writes_shell and place in copies:
            return True
        return place.is_relative_to(folder) and is_recorded_output(place)

    kept = [one for one in scripts if one not in places or not is_output(places[one])]
    return kept or list(scripts)  # a folder of outputs may be converted in its turn
