"""The calls of a job that have an effect, each as a step."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from transpile.model.ir import values as ir
from transpile.model.ir.facts import Truth
from transpile.model.job import Call, Job, Redirection
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer, Program, peel
from transpile.model.launch.options import base_name, is_opaque
from transpile.views.diff.cases import EMPTY
from transpile.views.diff.command_parts import CommandParts, can_hold, own_variables, spelled_out
from transpile.views.diff.loose_variables import is_vague
from transpile.views.diff.steps import Aspect, JobStep, Values
from transpile.views.diff.wording import Wording, outside_array


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What these do shows in the values, folders and conditions of other commands.
_SEEN_THROUGH = _names(
    ": [ break cd continue false getopts let popd pushd return set shift shopt test true"
)
# These only print, so they count where their output or their status goes somewhere.
_PRINTING = _names(
    "basename bc cat cut date dirname echo expr grep head hostname ls nproc printenv printf pwd"
    " readlink realpath seq tail tr type uniq wc which whoami"
)
# What the script exports makes no difference to these.
_PLAIN_TOOLS = _PRINTING | _names("awk killall pkill ps sleep sort xargs")
_ORDER_COUNTS = _names("ffmpeg find g++ gcc rsync ssh tar")
_TRACING = ("xtrace", "verbose")
_MOST_FORKS = 3  # nested, of a command whose launcher or program depends on the path


class StepReader:
    def __init__(self, job: Job, found: Sequence[Launch], wording: Wording) -> None:
        self._job, self._wording = job, wording
        self._launches: dict[Call, list[Launch]] = {}
        for launch in found:
            self._launches.setdefault(launch.call, []).append(launch)
        self._parents = {call.parent for call in job.calls}
        self._followed = {one.call: one.target for one in job.references if one.script}
        self._outer: dict[Call, str] = {}  # the steps that start a script or shell text
        self._unknown_reads = {one.node for one in job.writes if is_vague(one)}
        self._opened: set[Redirection] = set()
        self._backgrounds: dict[object, Call] = {}  # the first call under each `&`
        self.starts_work = False

    def steps(self) -> list[JobStep]:
        found = [
            (call, step)
            for call in filter(self._has_effect, self._job.calls)
            for step in self._forked(call, self._words(call), call.guard, _MOST_FORKS)
        ]
        for call, step in found:
            step.is_quoted = call in self._wording.quoted
        return [step for _, step in found]

    def _words(self, call: Call) -> list[ir.Field]:
        return [word for word in spelled_out(call.words) if not self._is_left_empty(word)]

    def _is_left_empty(self, word: ir.Field) -> bool:
        """A lower-case variable that only some branches set is taken to start empty."""
        leaves = list(ir.outer_leaves(word.value))
        names = [_callers_name(one) for one in leaves if isinstance(one, ir.Symbol)]
        if not names or len(names) < len(leaves) or not (word.many or is_opaque(word)):
            return False
        return all(name.islower() and name not in self._job.from_caller for name in names)

    def _has_effect(self, call: Call) -> bool:
        name, context = posixpath.basename(call.name or ""), call.context
        if call.builtin and name in ("source", "."):
            return call not in self._followed
        if call.builtin and name == "eval":
            if call not in self._parents:
                self._wording.unknown.setdefault("the text of eval", call.span)
            return False
        if call.builtin and name == "unset":  # of the caller's variable
            names = [word.text or "" for word in call.words[1:]]
            return any(map(self._may_be_inherited, names))
        if call.builtin and name in ("read", "mapfile", "readarray"):
            return call.node in self._unknown_reads
        own = [one for one in context.redirections if one.node in call.node.redirects]
        if call.builtin and name in _SEEN_THROUGH:
            return _may_end_script(call) or any(map(_writes_file, own))
        if name in _PRINTING and [name, *map(str, call.words[1:2])] != ["printf", "-v"]:
            feeds = context.piped and not context.captured
            asked = context.tested and name not in ("echo", "printf")
            return feeds or asked or any(map(_writes_file, context.redirections))
        return not (context.captured and name in ("awk", "sed", "sort") and not context.tested)

    def _may_be_inherited(self, name: str) -> bool:
        writes = self._job.writes_of(name)
        exported = any(one.exported is not ir.NEVER for one in writes)
        return exported or not writes or self._job.rules.is_known_variable(name)

    def _forked(
        self, call: Call, words: Sequence[ir.Field], guard: ir.Condition, forks: int
    ) -> Iterator[JobStep]:
        layers, program = peel(words, call, self._job.rules)
        heads = [word for layer in layers for word in layer.command]
        heads += [program.word] if program else []
        condition = next((one.when for one in heads if one.when is not ir.ALWAYS), None)
        if condition is None or not forks:
            yield from self._step(call, words, layers, program, guard)
            return
        for side in (condition, ir.negate(condition)):
            if can_hold(guard, side):
                left = [
                    one if can_hold(side, ir.negate(one.when)) else _certain(one)
                    for one in words
                    if can_hold(side, one.when)
                ]
                yield from self._forked(call, left, ir.all_of((guard, side)), forks - 1)

    def _step(
        self,
        call: Call,
        words: Sequence[ir.Field],
        layers: Sequence[Layer],
        program: Program | None,
        guard: ir.Condition,
    ) -> Iterator[JobStep]:
        wording = self._wording
        assigned, layers = own_variables(layers)
        runs_text = program is not None and program.kind == "text" and call in self._parents
        runs_script = program is not None and program.word is self._followed.get(call)
        if (runs_text or runs_script) and not assigned and all(map(_is_plain_bash, layers)):
            return  # the commands in it tell all
        parts = CommandParts(wording, guard)
        parts.add_layers(layers)
        is_launch = call in self._launches
        if program and (runs_text or runs_script):
            title = next((one.spec.id for one in layers), "env")
            step = JobStep(f"around {title}", title, "", parts.values, by_option=True)
            step.line = wording.words(words[: len(words) - len(program.arguments) - 1], guard)
            if runs_text:  # `$RANK` means one thing here, and another in the started shell
                names = {wording.value((one,)) for one in ir.symbols(program.word.value)}
                step.around[Aspect("launcher", "expanded beforehand")] = " ".join(sorted(names))
        else:
            if program:
                parts.add_program(program)
            step = self._command(call, words, parts.values, guard)
        if is_launch:
            step.kind, step.is_launch, step.by_option = "launch", True, True
            step.title = (program and base_name(program.word)) or step.title
            step.parts |= self._ranks(call)
        self._outer[call] = step.title
        step.guard = guard
        self._add_streams(step, call)
        step.around |= self._manner(call, guard)
        name = posixpath.basename(call.name or "")
        plain = call.builtin or name in _PLAIN_TOOLS or name in self._job.rules.housekeeping
        if call.step or not plain:
            step.around |= self._environment(call, assigned, guard)
            self.starts_work |= call.starts_program
        elif call.prefix:
            given = [f"{key}={wording.value(one.value, guard)}" for key, one in call.prefix.items()]
            step.line = " ".join([*given, step.line])
        yield step

    def _command(
        self, call: Call, words: Sequence[ir.Field], parts: Values, guard: ir.Condition
    ) -> JobStep:
        texts = [word.text or "" for word in words]
        name = (words and base_name(words[0])) or "a command"
        if name in ("source", ".") and words:
            name, words = "source", [ir.Field((ir.Text("source"),)), *words[1:]]
        elif name == "trap" and call in self._parents:
            words = [words[0], *words[2:]]
        elif texts[1:] and re.fullmatch("[a-z]+", texts[1]) and self._has_subcommands(name):
            name += f" {texts[1]}"
        named = any(word.known_start.startswith("--") for word in words) and len(parts) > 3
        by_option = named and name not in _ORDER_COUNTS and not call.builtin
        return JobStep(name, name, self._wording.words(words, guard), parts, by_option=by_option)

    def _has_subcommands(self, name: str) -> bool:
        known = name in ("ray", "git", "docker", "wandb", "hf", "pip")
        return known or self._job.rules.is_loader(name)

    def _ranks(self, call: Call) -> Values:
        sizes = [launch.topology.world_size for launch in self._launches[call]]
        numbers = {size and size.number for size in sizes}
        if len(numbers) != 1 or None in numbers:
            return {}
        return {Aspect("topology", "ranks in all", "detail"): str(numbers.pop())}

    def _add_streams(self, step: JobStep, call: Call) -> None:
        redirections, context = [], call.context
        for one in context.redirections:
            if one.node.operator.startswith("<<"):
                aspect = Aspect("files", "text" + one.node.descriptor)
                step.around[aspect] = self._wording.value(one.target, step.guard).removesuffix("\n")
            else:
                text = self._wording.redirection(one, step.guard)
                # The later commands of `{ ...; } > FILE` add to it.
                adds = one in self._opened and not one.node.operator.endswith((">>", "&"))
                redirections.append(text.replace(">", ">>", 1) if adds else text)
                self._opened.add(one)
        if context.piped and context.pipeline:
            joins = zip(context.pipeline.commands, context.pipeline.operators, strict=False)
            both = any(sign == "|&" and node.span.contains(call.span) for node, sign in joins)
            redirections.append("2>&1 |" if both else "|")
        if context.background:
            # In `(a; b) &` the second waits for the first.
            node = self._wording.commands.background_of(call)
            first = self._backgrounds.setdefault(node, call)
            together = first.node is call.node or (
                context.pipeline is not None and first.context.pipeline is context.pipeline
            )
            redirections.append("&" if together or call.parent is first else "& (in turn)")
        if redirections:
            step.parts[Aspect("files", "redirections")] = " ".join(redirections)
            step.line = " ".join([step.line, *redirections])
        written = [one for one in context.redirections if _writes_file(one)]
        if written and step.kind in ("cat", "echo", "printf"):
            step.section = "files"
            step.title = posixpath.basename(self._wording.value(written[-1].target, step.guard))

    def _manner(self, call: Call, guard: ir.Condition) -> Values:
        """When, where and how often it runs."""
        wording, context = self._wording, call.context
        options = {name for name, on in call.options.items() if on is Truth.YES}
        unsure = {name for name, on in call.options.items() if on is Truth.MAYBE}
        if not unsure.issubset(_TRACING):
            wording.unknown.setdefault("a shell option", call.span)
        options = (options | {f"{name}?" for name in unsure - {*_TRACING}}) - {*_TRACING}
        places = [one.span for one in (call, *call.ancestors())]
        loops = self._job.open_loops
        repeats = context.loop in loops or any(
            loop.span.contains(place) for loop in loops for place in places
        )
        values = {
            Aspect("shell", "working folder", "ambient"): wording.value(call.folder, guard),
            Aspect("shell", "shell options", "ambient"): " ".join(sorted(options)),
            Aspect("shell", "runs only if", "ambient"): wording.condition(guard),
            Aspect("shell", "repeated", "ambient"): "in a loop" if repeats else "",
        }
        if "errexit" in options:
            aspect = Aspect("shell", "failure stops the script", "detail")
            values[aspect] = "no" if context.tested else "yes"
        within = [self._outer[one] for one in call.ancestors() if one in self._outer]
        values[Aspect("launcher", "runs within", "ambient")] = " ".join(reversed(within))
        return {aspect: text for aspect, text in values.items() if text}

    def _environment(
        self, call: Call, assigned: dict[str, ir.Field], guard: ir.Condition
    ) -> Values:
        words = {
            name: ir.Field(one.value or (ir.Text(""),), one.when)
            for name, one in call.environment.items()
        }
        values: Values = {}
        for name, word in (words | assigned).items():
            text = self._wording.varying([word], lambda text_of: text_of(word), guard)  # noqa: B023
            # `export A=$A` hands on what the caller gave, as no export does.
            if text is not None and text not in (f"${name}", f"${{{name}}}"):
                values[Aspect("environment", name, "ambient")] = text or EMPTY
        return values


def _callers_name(symbol: ir.Symbol) -> str:
    return symbol.name if symbol.origin is ir.Origin.ENVIRONMENT else outside_array(symbol)


def _certain(word: ir.Field) -> ir.Field:
    return word if word.when is ir.ALWAYS else word.with_value(word.value, ir.ALWAYS)


def _may_end_script(call: Call) -> bool:
    """Does a builtin give a status that nothing asks for, and so may be the script's?"""
    if call.name == "return":
        return [word.text for word in call.words[1:]] not in ([], ["0"])
    checks = call.name in ("[", "test") and call.option("errexit") is not Truth.NO
    return (checks or call.name == "false") and not call.context.tested


def _is_plain_bash(layer: Layer) -> bool:
    options = {option.name for option in layer.options}
    return layer.command[0].text in ("bash", "/bin/bash") and options <= {"-c", "-e", "-x"}


def _writes_file(redirection: Redirection) -> bool:
    target = ir.render(redirection.target)
    is_stream = target in ("/dev/null", "/dev/stderr", "/dev/stdout", "1", "2", "-")
    return ">" in redirection.node.operator and not is_stream
