"""Jobs of several files, with inherited variables and commands built for `eval`.

Only what a conversion promises to keep is drawn. Each line holds to that by itself, so a job
still does when lines are taken out of it. The kinds of variable below see to it.
"""

import textwrap
from dataclasses import dataclass

from tests.differential.grammar import Grammar

# At most one word each, since an outside value that is joined to a path or an option stays whole.
WORDS = ("MODEL", "OUT", "tag", "X_C", "X_D", "MASTER_PORT")
# Several words, and never joined in that way.
LISTS = ("OPTS", "flags", "EXTRA")
ARRAYS = ("ARGS", "hosts")
# Always read before they are assigned. That makes them inputs whatever their case, and programs
# see what is assigned to them.
INPUT_WORDS, INPUT_COUNTS = ("mode", "data_dir", "STAGE"), ("nnodes", "SEED")
INPUT_LISTS = ("opts", "MORE")
WATCHED = (*INPUT_WORDS, *INPUT_COUNTS, *INPUT_LISTS, "LC_CTYPE")

INHERITED = {
    **dict.fromkeys(("MODEL", "OUT", "MASTER_PORT", *INPUT_WORDS), ("old", "a", "/d/e.f")),
    **dict.fromkeys(("GPUS", *INPUT_COUNTS), ("4", "0", "16")),
    **dict.fromkeys(("EXTRA", *INPUT_LISTS), ("--resume", "--p 1  --q", "0,1 2", "data/*.pt")),
    "SUFFIX": (" --bf16 --x", "0"),
    "WRAPPER": ("env X_W=1 ", "env "),
    "ENVS": ("X_E=1", "X_E=1 X_F=2", "X_E='p q'", "X_E=$HOME", "env X_E=3"),
    "CODE": ("--p 1", "--out $HOME/x", "--name 'p q'", "~/x", "{1,2}", "--n $GPUS", "; train z"),
}
THEMES = ("settings", "library", "state", "started", "inputs", "eval")
DATA = {"data/a.pt": "", "data/b.pt": "", "data/.c.pt": ""}


@dataclass(frozen=True)
class Scenario:
    args: tuple
    env: dict


@dataclass(frozen=True)
class Job:
    files: dict  # job.sh and the scripts round it
    scenarios: tuple
    whole: bool = False  # clean shell is made of every file, and not of job.sh alone

    def listing(self):
        return "".join(f"--- {name}\n{text}" for name, text in self.files.items())


class JobGrammar(Grammar):
    """Each seed has a few themes and a few variables, so that its statements bear on each other."""

    def __init__(self, seed):
        super().__init__(seed)
        sample = self.random.sample
        self.themes = sample(THEMES, self.random.choice((1, 1, 2, 2, 3)))
        self.words, self.lists, self.arrays = sample(WORDS, 2), sample(LISTS, 1), sample(ARRAYS, 1)
        self.input_word, self.input_count, self.input_list = map(
            self.random.choice, (INPUT_WORDS, INPUT_COUNTS, INPUT_LISTS)
        )
        # A file or function uses only those drawn before it, so nothing recurses.
        self.files, self.functions, self.uses = {}, [], []
        self.in_function = self.in_sourced = False

    def having(self, theme, *choices):
        return choices if theme in self.themes else ()

    # Words

    def name(self):
        return self.pick(*self.words)

    def options(self):
        return self.pick(*self.lists)

    def array(self):
        return self.pick(*self.arrays)

    def variable(self):
        return self.pick("<name>", "<name>", "<options>", "<array>", "GPUS")

    def constant(self):
        return self.pick("a", "b", "7B", "0", "1", "x/y.z", "1e-4", "true")

    def readable(self):
        return self.pick("<name>", "<name>", "GPUS", *self.having("inputs", *[self.input_word] * 2))

    def count(self):
        return self.pick("GPUS", *self.having("inputs", self.input_count))

    def expansion(self):
        return self.pick(
            *["$<readable>", "${<readable>}"] * 3,
            *("${<readable>:-<constant>}", "${<readable>-none}", "${<readable>:+on}", "$<count>"),
            *("${<readable>##*/}", "$((<count> * 2))", "${#<array>[@]}", "$#"),
        )

    def word(self):
        inherited = (f"${self.input_list}", "--lr 1${SUFFIX}", "--bf16$SUFFIX")
        return self.pick(
            *("<constant>", "<expansion>", "<expansion>", '"<expansion>"', "--k=<expansion>"),
            *("<expansion>/ckpt", "$<options>", "$<options>", '"$<options>"', "$1", '"$@"'),
            *('"${<array>[@]}"', '"${<array>[@]}"', "${<array>[1]}", '"${<array>[*]}"'),
            *self.having("state", "data/*.pt", "data/*.none", "DATA/*.PT", "data/A*", "$<options>"),
            *self.having("inputs", *inherited),
        )

    def value(self):
        return self.pick(
            *("<constant>", "<constant>", "<constant>", "", "<expansion>", '"<expansion>/w"'),
            "$(basename x/<expansion>)",
        )

    def test(self):
        return self.pick(
            *('[ -z "$<readable>" ]', '[ -n "$<readable>" ]', '[ "$<readable>" = <constant> ]'),
            *("[[ $<readable> == a* ]]", "[[ -v <readable> ]]", '[ -n "$1" ]', "(( <count> > 1 ))"),
            *("train fail", "<call>"),
        )

    # Statements

    def assignment(self):
        return self.pick(
            *["<name>=<value>"] * 4,
            *("export <name>=<value>", "export <name>", "<name>=${<name>:-<constant>}"),
            *(': "${<name>:=<constant>}"', "<name>+=<constant>", "GPUS=8", "GPUS=$((GPUS + 1))"),
            *('<options>="--a <expansion> --b 1"', '<options>="0,1 2"', "<extension>"),
            *("<array>=(--a <word>)", '<array>=(p "q r")', "<array>+=(--t <word>)"),
            *("<array>[0]=<value>", "unset <variable>"),
        )

    def extension(self):
        name = self.options()
        return self.pick(f'{name}="${name} --c <expansion>"', f'{name}+=" --d"')

    def input_statement(self):
        name, new = self.random.choice(
            [(self.input_word, "<constant>"), (self.input_count, "2"), (self.input_list, "--z")]
        )
        word, count, words = self.input_word, self.input_count, self.input_list
        return self.pick(
            *(f'[ -z "${name}" ] && {name}={new}', f'[ -n "${name}" ] || {name}={new}'),
            *(f"[[ -v {name} ]] || {name}={new}", f"if [[ -z ${name} ]]; then {name}={new}; fi"),
            *(f"{name}=${{{name}:-{new}}}", f': "${{{name}={new}}}"', f"unset {name}"),
            *(f'if [ "${word}" != a ]; then {word}=b; fi', f"{word}=${word}/v2"),
            *(f'case ${word} in "" | old) {word}=new ;; esac', f"{word}=$(basename x/${word})"),
            *(f"{count}=$(({count} + 1))", f"(({count} += 2))", f"train ${name}; {name}={new}"),
            *(f'{words}="${words} --lr 1"', f'{words}+=" --y"', f"export {name}"),
            *(f"for item in x_${words}; do train $item; done", "${WRAPPER}train <word>"),
        )

    def state(self):
        """A change to the shell itself, which outlasts the sourced file that makes it."""
        return self.pick(
            *("unset <variable>", "unset <variable>", "export -n <name>", "unset IFS"),
            *("IFS=$'\\n\\t'", "IFS=,", "IFS=', '", "shopt -s nullglob", "shopt -s dotglob"),
            *("shopt -s nocaseglob", "shopt -u nullglob", "shopt -s nocasematch", "set -f"),
            *("set -e", "set +e", "set -o pipefail", "set -a", "set +a", "set -u", "set +f"),
            *("set -- p <constant>", "shift", "shopt -s expand_aliases; alias train='train by'"),
            *("trap 'train exit $? $<name>' EXIT", "declare -a <array>=(d e)", "mkdir -p w"),
        )

    def built_command(self):
        """Text for `eval`: assignments, a program, its words, and what follows a command."""
        head = self.pick(
            *("", "", "", "X_E=<expansion> ", "X_E=1 X_F=2 ", "$ENVS ", "${ENVS} ", "$PREFIX "),
            *("$PREFIX ", "train first && "),
        )
        prefix = self.pick(
            *('PREFIX="X_E=<expansion> X_F=1"', 'PREFIX=; <test> && PREFIX="X_E=<expansion>"'),
            *('PREFIX=X_E=0; <test> && PREFIX="$PREFIX X_F=1"', "PREFIX=${ENVS:-X_E=2}"),
        )
        name = self.pick("cmd", "CMD")
        tail = self.pick(
            *("", "", "", " | tee log", " 2>&1 | tee -a log", " > log 2>&1", " | cat", " >> log"),
            *(" && train next", " || train rescue", "; train last"),
        )
        program = self.pick("train", "train", "train fail", "torchrun t.py", *self.functions)
        lines = [prefix] * ("PREFIX" in head)
        if self.random.random() < 0.6:
            lines.append(f'{name}="{head}{program} <code> <code>{tail}"')
        else:
            lines += [f'{name}="{head}{program} <code>"', f'<test> && {name}+=" <code>"']
            lines += [f'{name}="${name}{tail}"'] * bool(tail)
        lines += self.random.choice([[], [], [], [f"echo ${name}"], ["<assignment>"]])
        call = self.pick(f"eval ${name}", f'eval "${name}"', f"eval ${{{name}}}")
        lines.append(call + self.pick("", "", "", "", " | tee all", " --more", "; train $?"))
        return "\n".join(map(self.pick, lines))

    def code(self):
        return self.pick(
            *("--lr 1", "--k <expansion>", "--k=<expansion>", "$<options>", "${<array>[@]}", "$@"),
            *("$CODE", "$CODE", "--name 'p q'", '--m \\"$<name>\\"', "\\$<name>", "~/out", "{p,q}"),
            *("${CODE:-~/out}", "--k '<expansion>'"),
        )

    def call(self):
        return self.pick(*self.functions, "train") + self.pick("", " <constant>", " <word>")

    def launch(self):
        return self.pick("train <word> <word>", "train <word> <word> <word>", "torchrun <word>")

    def function_use(self):
        return self.pick(
            *["<call>"] * 5,
            *("<call> | cat", "<call> || train rescue $?", "<name>=<constant> <call>"),
            *('train "$(<call>)"', "<call> >> log"),
        )

    def statement(self):
        choices = ["<assignment>"] * 5 + ["<launch>"] * 3 + ["<test> && <assignment>"]
        choices += ["train fail | cat", "train fail"][: self.random.randint(0, 2)]
        choices += ["<function_use>"] * 5 * bool(self.functions) + self.uses
        choices += self.having("inputs", *["<input_statement>"] * 6)
        choices += self.having("state", *["<state>"] * (8 if self.in_sourced else 1))
        choices += ["<test> && return 2"] * (self.in_function or self.in_sourced)
        if self.depth < 3:
            choices += self.having("eval", *["<built_command>"] * 3)
            choices += ["if <test>; then\n<block>\nfi", "for <name> in a 7B; do\n<block>\ndone"]
            choices += [self.random.choice(["(\n<block>\n)", "if <test>; then\n<block>\nfi"])]
        return self.pick(*choices)

    def statements(self, fewest, most):
        return [self.pick("<statement>") for _ in range(self.random.randint(fewest, most))]

    def block(self):
        return textwrap.indent("\n".join(self.statements(1, 2)), "  ")

    def function(self, name):
        self.in_function = True
        first = self.pick("", "", "", "  local <name>=<value>\n", "  local <array>=(l)\n")
        last = self.pick("", "\n  <launch>", "\n  <assignment>")
        text = self.pick(f"{name}() {{\n{first}<block>{last}\n}}")
        self.in_function = False
        self.functions.append(name)
        return text

    # Files

    def add_file(self, name, lines):
        self.files[name] = "".join(f"{line}\n" for line in lines if line)

    def path_of(self, name):
        own_folder = ('"$(dirname "$0")/{}"', '"$(dirname "${{BASH_SOURCE[0]}}")/{}"', '"$HERE/{}"')
        return self.random.choice(("./{}", "./{}", "{}", *own_folder)).format(name)

    def sourcing(self, name):
        line = self.pick("source ", "source ", ". ") + self.path_of(name)
        return self.pick(
            *[line] * 6, f"{line} p", f"[ -f {name} ] && {line}", f"set -a; {line}; set +a"
        )

    def add_sourced(self, name, functions=()):
        self.in_sourced = True
        lines = self.statements(0, 1) if functions else self.statements(1, 4)
        self.add_file(name, [*lines, *map(self.function, functions)])
        self.in_sourced = False
        return self.sourcing(name)

    def add_started(self, name, sourcing):
        own = [line for line in sourcing if self.random.random() < 0.5]
        functions, self.functions = self.functions, []
        self.add_file(name, ["#!/bin/bash", *self.headed([*own, *self.body(0, 2)])])
        self.functions = functions
        path = self.path_of(name)
        self.uses += [f"bash {path} <word>", f"./{name}", f"<name>=<constant> bash {path}"]
        self.uses += [f"bash {path} || train rescue $?", f'bash {path} "$@" | cat']

    def body(self, fewest, most):
        return [*self.statements(fewest, most), self.pick("<launch>")]

    def headed(self, lines):
        here = 'HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)'
        return [here, *lines] if any("$HERE" in line for line in lines) else lines

    def scenario(self, share):
        text = "".join(self.files.values())
        env = {
            name: self.pick(*values * 3, "")
            for name, values in INHERITED.items()
            if name in text and self.random.random() < share
        }
        return Scenario(self.random.choice([(), ("7B",), ("a", "3")]), env)

    def job(self):
        start = [self.pick("<assignment>") for _ in range(self.random.randint(0, 3))]
        start += [self.pick("", "", "", "", "set -e", "set -eo pipefail")]
        sourcing = []
        if {"settings", "state"} & {*self.themes}:
            sourcing.append(self.add_sourced(self.pick("settings.sh", "set_env.sh", "conf/a.env")))
        if "library" in self.themes:
            if self.random.random() < 0.2:
                start.append(self.function("hook"))  # the library may call back
            library = self.pick("lib.sh", "common/lib.sh")
            functions = ("setup", "run_job", "finish")[: self.random.randint(1, 3)]
            sourcing.append(self.add_sourced(library, functions))
        if "started" in self.themes:
            self.add_started(self.pick("step.sh", "steps/next.sh"), sourcing)
        self.uses += sourcing[:1]
        own = [self.function("stage")] if self.random.random() < 0.2 else []
        required = [
            *self.having("inputs", "<input_statement>"),
            *self.having("library", self.random.choice(self.functions or [""])),
            *self.having("started", *self.uses[:1]),
            *self.having("eval", "<built_command>"),
        ]
        lines = [*start, *sourcing, *own, *self.statements(1, 3), *map(self.pick, required)]
        last = [*self.body(0, 2), *self.having("inputs", f"train ${self.input_count}")]
        self.add_file("job.sh", ["#!/bin/bash", *self.headed([*lines, *last])])
        scenarios = tuple(map(self.scenario, (0, 1, 0.5)))
        return Job(dict(reversed(self.files.items())), scenarios, self.random.random() < 0.25)
