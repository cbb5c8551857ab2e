"""Prints a folded family as one bash script: the recipes, the command line, and the job."""

import re
from dataclasses import dataclass, replace
from functools import cache

import jinja2

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.secret_names import launcher_secrets, plain_names
from transpile.emit.shell.dry_run import plan_dry_run
from transpile.emit.shell.option_list import option_list
from transpile.emit.shell.recipe_table import quoted, recipe_table
from transpile.emit.target import Output
from transpile.model.index.script_index import ScriptIndex
from transpile.model.interpret.analysis import analyze
from transpile.model.ir.option_words import lone_param
from transpile.model.ir.values import symbols
from transpile.model.job import Job, Reference
from transpile.model.launch.topology import batch_header
from transpile.packs import Rules
from transpile.rewrite.edits import Edit, Fix, apply_fixes
from transpile.rewrite.fold.recipes import APPLY_ENV, APPLY_OPTIONS, Fold
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse

_TEMPLATE = "launcher.sh.jinja"
_OWN_NAME = re.compile(r"\b(?:cli|recipe)_[a-z_]*[a-z]\b")
# The ends of the names whose values a dry run hides. A launcher adds those of its own.
_SECRET_NAMES = (
    "(api|access|secret|wandb)[-_]?key|(api|access|auth|hf|hub)[-_]?token|secret|passw(or)?d"
)
_HELD_OPTIONS = {"allexport": "a", "xtrace": "x"}


@dataclass(frozen=True)
class BatchLines:
    """What the launcher needs to know of the #SBATCH lines."""

    options: str  # the names that `--set` knows
    shared_nodes: str  # spelled as in a recipe; empty if the lines give no number
    nodes_field: str  # the field that equals each recipe's node count, if there is one


@dataclass(frozen=True)
class SecretNames:
    pattern: str  # a regular expression for their ends, whatever the case
    in_variables: bool  # so their values may be passed on without the names


def folded_script(fold: Fold, rules: Rules) -> Output:
    job = analyze(parse(fold.source), rules=rules)
    references = _references(fold, job)
    sourced = [tree for one in references if one.sourced for tree in one.trees]
    indexes = [job.index, *map(job.index_of, dict.fromkeys(sourced))]
    _check_names(fold, indexes)
    options = option_list(fold, job.index)
    dry_run = plan_dry_run(job, references)
    batch = _batch_lines(fold, job)
    shebang, notes = _shebang(fold, job)
    if dry_run.refusal:
        why = f"it has no dry run: {dry_run.refusal}"
        notes.append(Diagnostic("note", why, fold.source.name))
        dry_run = replace(dry_run, refusal=quoted(f"no dry run, since {dry_run.refusal}"))

    head_start = len(job.index.shebang.line) if job.index.shebang else 0
    head_end = _end_of_head(job)
    edits = [*(options.edits if options else ()), *dry_run.edits]
    edits += [*_env_edits(fold, job), *_empty_array_edits(job)]
    usage = f"RECIPE [--set NAME=VALUE]... [--dry-run]{' [--submit]' if batch else ''} [-- ARG...]"
    on_at_start = job.index.option_changes[0]
    code = (
        _templates()
        .get_template(_TEMPLATE)
        .render(
            head=(shebang + "\n" + fold.source.text[head_start:head_end].strip("\n")).rstrip("\n"),
            usage=usage,
            table=recipe_table(fold, options),
            options=options,
            has_env=bool(job.index.named(APPLY_ENV)),
            batch=batch,
            dry_run=dry_run,
            secrets=_secret_names(fold, job),
            traces="xtrace" in job.index.options,
            held_options="".join(v for k, v in _HELD_OPTIONS.items() if on_at_start.get(k)),
            each=_each if "nounset" in job.index.options or job.references else _plain_each,
            job=_edited(fold, job, edits)[head_end:].lstrip("\n"),
        )
    )
    return Output(code if code.endswith("\n") else code + "\n", tuple(notes))


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        trim_blocks=True,
        comment_start_string="{##",  # shell has `${#`
        undefined=jinja2.StrictUndefined,
    )


def _plain_each(array: str) -> str:
    return f'"${{{array}[@]}}"'


def _each(array: str) -> str:
    """Under `set -u`, bash before 4.4 takes an empty array for an unset one."""
    return f"${{{array}[@]+{_plain_each(array)}}}"


@cache
def _own_names() -> frozenset[str]:
    templates = _templates()
    assert templates.loader
    text = templates.loader.get_source(templates, _TEMPLATE)[0]
    return frozenset(_OWN_NAME.findall(text)) - {APPLY_ENV, APPLY_OPTIONS}


def _references(fold: Fold, job: Job) -> list[Reference]:
    """Those of every recipe, where a field is part of a sourced file's name."""
    sourced = [one.target.value for one in job.references if one.sourced]
    names = {symbol.name for value in sourced for symbol in symbols(value)}
    fields = [one for one in fold.fields if one.variable in names]
    if not fields:
        return job.references
    settings = dict.fromkeys(
        tuple((one.variable, str(fold.value_of(recipe, one) or "")) for one in fields)
        for recipe in fold.recipes
    )
    jobs = (
        analyze(job.script, env=dict(one), rules=job.rules, project=job.project) for one in settings
    )
    return [reference for one in jobs for reference in one.references]


def _check_names(fold: Fold, indexes: list[ScriptIndex]) -> None:
    fields = {one.variable for one in fold.fields}  # the template's like names are functions
    for index in indexes:
        if taken := (index.names & _own_names()) - fields:
            why = f"a shell launcher needs the name {min(taken)} for itself"
            raise ScriptError(Diagnostic("error", why, index.script.source.name))


def _shebang(fold: Fold, job: Job) -> tuple[str, list[Diagnostic]]:
    shebang = job.index.shebang
    if shebang is None:
        return "#!/bin/bash", []
    if shebang.shell == "bash":
        return shebang.line, []
    if shebang.shell != "sh":
        why = "a shell launcher needs bash, and the #! line names another program"
        raise ScriptError(Diagnostic("error", why, fold.source.name, 1, 1))
    note = Diagnostic("warning", "the launcher runs under bash, not sh", fold.source.name, 1, 1)
    return " ".join(["#!/bin/bash", *shebang.arguments]), [note]


def _end_of_head(job: Job) -> int:
    """The end of the scheduler lines, and of the comments that are about the whole file."""
    text = job.script.source.text
    commands = job.script.body.commands
    first = commands[0].span.start if commands else len(text)
    ends = [len(job.index.shebang.line) if job.index.shebang else 0]
    ends += [one.span.end for one in job.directives if one.effective]
    return max(*ends, text.rfind("\n\n", 0, first))


def _batch_lines(fold: Fold, job: Job) -> BatchLines | None:
    header = batch_header(job, job.rules)
    if header is None and not any(recipe.sbatch for recipe in fold.recipes):
        return None
    shared = {one.name: one.text for one in header.options} if header else {}
    names = {*shared, *(word.partition("=")[0] for one in fold.recipes for word in one.sbatch)}
    names = {name for name in names if re.fullmatch(r"--[a-z-]+", name)} | {"--nodes"}
    nodes = shared.get("--nodes") or ""
    shared_nodes = f"--nodes={nodes} " if nodes.isdigit() else ""
    return BatchLines(" ".join(sorted(names)), shared_nodes, _nodes_field(fold, nodes))


def _nodes_field(fold: Fold, shared_nodes: str) -> str:
    asked = [
        dict(word.partition("=")[::2] for word in recipe.sbatch).get("--nodes", shared_nodes)
        for recipe in fold.recipes
    ]
    for field in fold.fields:
        values = [fold.value_of(recipe, field) for recipe in fold.recipes]
        if field.name.endswith("nodes") and values == asked:
            return field.name
    return ""


def _env_edits(fold: Fold, job: Job) -> list[Edit]:
    marks = job.index.named(APPLY_ENV)
    if not marks and any(recipe.env for recipe in fold.recipes):
        why = "its recipes have variables, but it has no place to export them"
        raise ScriptError(Diagnostic("error", why, fold.source.name))
    export = f'[ -z "${{{APPLY_ENV}-}}" ] || export "${{{APPLY_ENV}[@]}}"'
    return [Edit(one.span, export) for one in marks]


def _secret_names(fold: Fold, job: Job) -> SecretNames:
    secrets = launcher_secrets(job, fold)
    common = re.compile(rf".*({_SECRET_NAMES})")
    own = (
        name.replace("_", "[-_.]") for name in plain_names(secrets) if not common.fullmatch(name)
    )
    others = "|".join(own)
    return SecretNames(
        _SECRET_NAMES + (f"|(^|[^[:alnum:]_-])-*({others})" if others else ""),
        in_variables=any(name.isidentifier() for name in secrets.names),
    )


def _empty_array_edits(job: Job) -> list[Edit]:
    """A list that folding made can be empty for some recipes."""
    if "nounset" not in job.index.options:
        return []
    may_be_empty = {
        one.name
        for one in job.index.nodes_of(n.Assignment)
        if isinstance(one.value, n.ArrayLiteral)
        and all(lone_param(element.value) for element in one.value.elements)
    }
    return [
        Edit(word.span, _each(name))
        for name in sorted(may_be_empty)
        for word, _ in map(job.index.word_of, job.index.expansions_of(name))
        if word and word.span.text == _plain_each(name)
        if not isinstance(job.index.parents[word], n.Param)
    ]


def _edited(fold: Fold, job: Job, edits: list[Edit]) -> str:
    done = apply_fixes(job.script, [Fix("fold", tuple(edits), "for the launcher's command line")])
    for _, why in done.refused:
        raise ScriptError(Diagnostic("error", f"it has no shell form: {why}", fold.source.name))
    return done.script.source.text
