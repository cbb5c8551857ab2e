"""Draws a family: one script, and copies that their owners have edited a little."""

import random
from copy import deepcopy
from dataclasses import dataclass

_VALUES = ("1", "32", "1e-4", "0.10", "007", "-1", "true", "False", "a/b", "größe")
_AWKWARD_VALUES = ('"x y"', '""', "'$z'", '"it\'s"', "'[1,2]'", "'*.txt'", '"$MODEL"', "${SEED:-3}")
_SETTINGS = ("LR", "LAYERS", "NAME", "DATA")
_OPTIONS = ("lr", "layers", "name", "data", "seed", "save", "tp", "warmup", "bf16", "no-bf16")
_EXPORTS = ("NCCL_DEBUG", "OMP_NUM_THREADS", "WANDB_MODE")
_STEPS = (
    "set -e",
    "set -o pipefail",
    "prepare {value}",
    "prepare || exit 3",
    "prepare\nnotify $?",
    "mkdir -p out && cd out",
    "echo {value} >> notes.txt",
    "trap 'notify $?' EXIT",
    'if [ -n "$1" ]; then\n    prepare "$1" {value}\n    shift\nfi',
    "for part in 1 {value}; do\n    prepare $part\ndone",
    "cat > config.json <<EOF\n[{value}]\nEOF",
    "report() {{\n    notify {value}\n}}\nreport",
    "export TAG=run_{value}",
)
_LAUNCHES = ("python train.py", "torchrun --nproc_per_node 8 train.py", "srun python -m pkg.train")
_REDIRECTIONS = ("", " 2>&1 | tee train.log", " > train.log")
_ENDINGS = ("", "", "echo done", "notify $?", "exit $?")


@dataclass
class _Script:
    settings: dict[str, str]
    exports: dict[str, str]
    steps: list[tuple[str, str]]
    options: list[tuple[str, str]]
    launch: str
    redirection: str
    ending: str
    group: str = "MODEL_ARGS"  # it holds the first options
    form: str = "string"
    prefix: str = ""  # of the settings' names

    def text(self):
        lines = [f"{self.prefix}{name}={value}" for name, value in self.settings.items()]
        lines += [f"export {name}={value}" for name, value in self.exports.items()]
        lines += [step.format(value=value) for step, value in self.steps]
        options = [f"--{name} {value}".strip() for name, value in self.options]
        if self.form == "array":
            lines.append("\n    ".join([f"{self.group}=(", *options[:3]]) + "\n)")
            options[:3] = [f'"${{{self.group}[@]}}"']
        elif self.form == "string":
            lines.append(f'{self.group}="{" ".join(options[:3]).replace(chr(34), "")}"')
            options[:3] = [f"${self.group}"]
        lines.append(" \\\n    ".join([self.launch, *options, '"$@"']) + self.redirection)
        return "\n".join([*lines, self.ending]).replace("${@", "${" + self.prefix)


class _Drawing:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def value(self):
        return self.pick(self.pick((_VALUES, _VALUES, _AWKWARD_VALUES)))

    def operand(self):
        setting = f"${{@{self.pick(_SETTINGS)}}}"
        return self.pick((self.value(), self.value(), setting, f'"out/{setting}"', ""))

    def step(self):
        return self.pick(_STEPS), self.operand()

    def script(self):
        return _Script(
            {name: self.value() for name in _SETTINGS},
            {name: self.value() for name in _EXPORTS[:1]},
            [self.step() for _ in range(3)],
            [(name, self.operand()) for name in self.random.sample(_OPTIONS, 6)],
            self.pick(_LAUNCHES),
            self.pick(_REDIRECTIONS),
            self.pick(_ENDINGS),
            form=self.pick(("string", "array")),
        )

    def edit(self, script):
        option, step = (self.random.randrange(len(one)) for one in (script.options, script.steps))
        match self.random.randrange(12):
            case 0 | 1:
                script.settings[self.pick(_SETTINGS)] = self.value()
            case 2:
                script.exports[self.pick(_EXPORTS)] = self.value()
            case 3:
                script.options[option] = (script.options[option][0], self.operand())
            case 4:
                script.options.insert(option, (self.pick(_OPTIONS), self.operand()))
            case 5:
                del script.options[option]
            case 6:
                self.random.shuffle(script.options)
            case 7:
                script.steps.insert(step, self.step())
            case 8:
                script.steps[step] = (script.steps[step][0], self.operand())
            case 9:
                script.settings = dict(reversed(script.settings.items()))
                script.prefix = self.pick(("", "MY_"))
            case 10:
                script.form = self.pick(("string", "array", "inline"))
                script.group = self.pick(("MODEL_ARGS", "GPT_ARGS"))
            case 11:
                script.redirection = self.pick(_REDIRECTIONS)


def draw_family(seed):
    """As a text for `Family`."""
    drawing = _Drawing(seed)
    first = drawing.script()
    copies = [deepcopy(first) for _ in range(3)]
    for script in copies:
        for _ in range(3):
            drawing.edit(script)
    return "«" + "¦".join(one.text() for one in (first, *copies)) + "»"
