"""The summary as JSON data. docs/inspect.md describes it."""

from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.named_settings import NamedSettings
from transpile.model.ir.paths import Decision
from transpile.model.ir.values import Value, constant
from transpile.model.job import Input
from transpile.model.launch.launches import Launch, Stage
from transpile.model.launch.options import Option, places, variables_in
from transpile.model.launch.run_scope import RunScope
from transpile.model.launch.topology import Topology
from transpile.model.launch.used_scripts import ScriptUse
from transpile.project.files import FileLine, shown_path
from transpile.syntax.source import Span
from transpile.views.inspect.job_summary import Summary
from transpile.views.inspect.secret_masking import Masker
from transpile.views.inspect.variant_merging import MergedLaunch

# Raised when a key goes or changes its meaning; a new key does not raise it.
SCHEMA_VERSION = 1

Data = dict[str, object]


def as_data(summary: Summary) -> Data:
    job, masker, header = summary.job, summary.masker, summary.header
    ways = {
        launch: merged.cases.ways_to(launch)
        for merged in summary.merged_launches
        for launch in merged.variants
    }
    return {
        "schema_version": SCHEMA_VERSION,
        "script": job.script.source.name,
        "complete": job.complete,
        "runs_once_per": summary.run_scope.scope,
        "accelerator": {
            "written_for": [one.id for one in summary.detection.candidates],
            "serves": [one.id for one in summary.detection.serves],
        },
        "inputs": [_input(read, summary) for read in job.inputs],
        "directives": [
            {
                "scheduler": directive.scheduler,
                "text": masker.text(directive.span.text),
                "effective": directive.effective,
                "at": _place(directive.span),
            }
            for directive in job.directives
        ],
        "allocation": header and _topology(header.topology, masker),
        "environment_steps": [
            {"argv": masker.command(call.words), "at": _place(call.span)}
            for call in summary.environment_steps()
        ],
        "scripts": [_script(use, run_scope, masker) for use, run_scope in summary.scripts()],
        "launches": [_launch(one, ways[one], summary) for one in summary.launches],
        "merged_launches": [_merged(one, summary) for one in summary.merged_launches],
    }


def _place(span: Span | None) -> Data | None:
    return span and {"path": span.source.name, "line": span.line, "column": span.column}


def _value(value: Value, masker: Masker) -> Data:
    return {
        "text": masker.value(value),
        "known": constant(value) is not None,
        "variables": variables_in(value),
        "set_at": [_place(span) for span in places(value)],
    }


def _input(read: Input, summary: Summary) -> Data:
    return {
        "kind": read.origin.value,
        "name": read.name,
        "stored_in": read.stored_in,
        "default": summary.default(read),
        "required": read.required,
        "tested_against": summary.tested(read),
        "patterns": [summary.masker.text(pattern) for pattern in read.patterns],
        "provider": summary.provider(read.name),
        "at": _place(read.span),
    }


def _script(use: ScriptUse, run_scope: RunScope, masker: Masker) -> Data:
    reference = use.reference
    return {
        "relation": "sourced" if reference.sourced else "started",
        "target": masker.value(use.name),
        "path": reference.path and masker.text(str(reference.path)),
        "followed": reference.script is not None,
        "runs_once_per": run_scope.scope,
        "at": _place(reference.call.span),
    }


def _topology(topology: Topology, masker: Masker) -> Data:
    return {
        concept: _value(setting.value, masker) | {"given_by": setting.given_by}
        for concept, setting in topology.settings().items()
    }


def _file_line(line: FileLine | None, masker: Masker) -> Data | None:
    return line and {"path": masker.text(str(shown_path(line.path))), "line": line.line}


def _full_topology(settings: LaunchSettings, masker: Masker) -> Data:
    return {
        concept: _value(setting.value, masker)
        | {
            "given_by": setting.given_by,
            "file": _file_line(next(iter(settings.lines_of(setting)), None), masker),
        }
        for concept, setting in settings.topology.settings().items()
    }


def _named_settings(named: NamedSettings, masker: Masker) -> Data:
    return {
        "option": masker.text(named.option.spelling),
        "syntax": named.kind.syntax,
        "path": named.file and masker.text(str(shown_path(named.file))),
        "complete": named.document.complete and not named.document.problem,
        "batch_sizes": {
            key: _value(named.value_of(entry), masker)
            | {"file": _file_line(named.place(entry.key_at).line, masker)}
            for key, entry in named.batch_sizes.items()
        },
        "at": _place(named.option.span),
    }


def _launch(launch: Launch, ways: list[list[Decision]], summary: Summary) -> Data:
    settings, masker = LaunchSettings(summary.job, launch), summary.masker
    when = dict.fromkeys(tuple(masker.text(str(one)) for one in way) for way in ways)
    return {
        "at": _place(launch.span),
        "when": list(map(list, when)),
        "launcher": launch.launcher and launch.launcher.spec.id,
        "topology": _topology(launch.topology, masker),
        "full_topology": _full_topology(settings, masker),
        "settings": [_named_settings(named, masker) for named in settings.named],
        "folder": masker.value(launch.variant.folder),
        "background": any(stage.call.context.background for stage in launch.stages),
        "environment": {name: _value(value, masker) for name, value in launch.environment.items()},
        "stages": [_stage(stage, masker) for stage in launch.stages],
    }


def _merged(merged: MergedLaunch, summary: Summary) -> Data:
    masked = summary.masker.text
    return {
        "launches": list(map(summary.launches.index, merged.variants)),
        "condition": masked(merged.condition) or None,
        "rows": [
            {
                "section": entry.row.section,
                "text": entry.row.text.strip(),
                "condition": masked(entry.condition) or None,
            }
            for entry in merged.rows
        ],
    }


def _stage(stage: Stage, masker: Masker) -> Data:
    program = stage.program
    return {
        "at": _place(stage.call.span),
        "argv": masker.command(stage.words),
        "layers": [
            {
                "role": layer.spec.role,
                "id": layer.spec.id,
                "command": masker.command(layer.command),
                "options": [_option(option, masker) for option in layer.options],
            }
            for layer in stage.layers
        ],
        "program": program
        and {
            "kind": program.kind,
            "name": masker.text(program.name),
            "options": [_option(option, masker) for option in program.options],
        },
    }


def _option(option: Option, masker: Masker) -> Data:
    return {
        "kind": option.kind,
        "name": masker.text(option.name),
        "spelling": masker.text(option.spelling),
        "values": [_value(value.value, masker) for value in option.values],
        "at": _place(option.span),
    }
