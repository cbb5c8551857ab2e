"""What a scheduler is asked for: by a script's directives, or by a command that submits one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from transpile.model.ir.values import Field
from transpile.model.job import Directive, Job
from transpile.model.launch import rank_placement
from transpile.model.launch.layers import Layer, Program, read_options, words_after
from transpile.model.launch.options import Option, base_name, last_option, loose_word
from transpile.model.launch.topology import (
    NEXT_COMPONENT,
    BatchHeader,
    Setting,
    directive_words,
    in_other_component,
)
from transpile.packs import CommandSpec, Rules
from transpile.syntax.source import Span


@dataclass(frozen=True, eq=False)
class Submission:
    """A call of sbatch, qsub or bsub."""

    layer: Layer
    script: Field | None
    arguments: tuple[Field, ...]


@dataclass(frozen=True)
class PbsRequest:
    """The machines in `-l select=2:mpiprocs=4`, or in Torque's `-l nodes=2:ppn=4`."""

    chunks: int
    slots: int  # the lines of $PBS_NODEFILE
    slots_key: str  # mpiprocs or ppn
    span: Span


def submission(program: Program, rules: Rules) -> Submission | None:
    """What the program submits, if it is a scheduler's command."""
    name = base_name(program.word)
    spec = next((one for one in rules.schedulers.values() if (name,) in one.commands), None)
    if spec is None:
        return None
    options = read_options(spec, program.arguments, rules)
    rest = words_after(options, program.arguments)
    layer = Layer(spec, program.call, (program.word,), options)
    return Submission(layer, rest[0] if rest else None, tuple(rest[1:]))


def directive_options(job: Job, spec: CommandSpec) -> list[list[Option]]:
    """The options of each component of the job. A word that no option takes is a positional."""
    components: list[list[Option]] = [[]]
    for line in job.directives:
        if not line.effective or not line.span.text.startswith(spec.directive):
            continue
        if line.words in NEXT_COMPONENT:
            components.append([])
        else:
            components[-1] += _options_in(line, spec, job.rules)
    return components


def _options_in(line: Directive, spec: CommandSpec, rules: Rules) -> Iterator[Option]:
    words: Sequence[Field] = list(directive_words(line))
    while words:
        options = read_options(spec, words, rules) or (loose_word("positional", words[0]),)
        yield from options
        words = words_after(options, words)


def has_directives(job: Job) -> bool:
    """Whether it has the directives of any scheduler."""
    markers = tuple(one.directive for one in job.rules.schedulers.values() if one.directive)
    return any(comment.text.startswith(markers) for comment in job.script.comments)


def pbs_options(job: Job) -> list[Option]:
    return directive_options(job, job.rules.schedulers["qsub"])[0]


def pbs_request(job: Job) -> PbsRequest | None:
    """None if the directives name no machines, or a count is not a plain number."""
    for option in reversed(pbs_options(job)):
        resources = (option.text or "").split(",") if option.name == "-l" else []
        for name, _, chunks in (one.partition("=") for one in resources):
            if name in ("select", "nodes") and option.value and option.value.span:
                key = "mpiprocs" if name == "select" else "ppn"
                return _read_chunks(chunks, key, option.value.span)
    return None


def _read_chunks(text: str, slots_key: str, span: Span) -> PbsRequest | None:
    chunks = slots = 0
    for chunk in text.split("+"):
        parts = chunk.split(":")
        settings = dict(part.split("=", 1) for part in parts if "=" in part)
        copies = 1 if "=" in parts[0] else rank_placement.count(parts[0])
        each = rank_placement.count(settings.get(slots_key, "1"))
        if copies is None or each is None:
            return None
        chunks, slots = chunks + copies, slots + copies * each
    return PbsRequest(chunks, slots, slots_key, span)


def gpus_on_a_node(
    header: BatchHeader | None, steps: Sequence[Layer]
) -> tuple[int, Setting] | None:
    """The GPUs that a Slurm job, or else a step of it, is limited to on each node."""
    asked = header.options if header else ()
    own = [option for layer in steps if layer.spec.directive for option in layer.options]
    if last_option(asked, "--exclusive") or in_other_component(own):
        return None
    option = last_option((*asked, *own), "--gres", "--gpus-per-node")
    return gpus_in(option) if option else None


def gpus_in(option: Option) -> tuple[int, Setting] | None:
    """The number in `--gpus=a100:8` or `--gres=gpu:8`. None for a list, or another resource."""
    text = option.text or ""
    count = rank_placement.count(text.rpartition(":")[2])
    is_gpu = option.name != "--gres" or text.startswith("gpu:")
    if option.value is None or not is_gpu or not count or "," in text:
        return None
    return count, Setting(option.value.value, option.spelling, option)
