"""Writes a family from one text, folds it, and runs scripts and recipes with recording programs.

In the text, `«a¦b¦c»` is `a` in the first script, `b` in the second and `c` in all later ones.
"""

import os
import re
import runpy
import shutil
import subprocess
from dataclasses import dataclass, field, fields
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

from tests.tools import LAUNCHER_PYTHON
from transpile import api

FORMS = ("python", "shell")
_CHOICE = re.compile(r"«(.*?)»", re.S)
# What a real family shares, so that a small one is worth a launcher.
_SITE = "".join(f"export SITE_{number}=on\n" for number in range(20))
_TAKE_ANY_ORDER = ("python", "python3", "torchrun", "deepspeed", "accelerate")
_PROGRAMS = (*_TAKE_ANY_ORDER, "srun", "sbatch", "docker", "ffmpeg", "ray", "prepare", "notify")
_RECORDER = """#!/bin/sh
{
    printf '%s\\0' "${0##*/}" "$@"
    printf '\\1'
    env -0
    printf '\\1'
    pwd -P
    cat
} > "$RECORDS/$$"
echo $$ >> "$RECORDS/order"
echo "${0##*/} ran"
case " $FAILING " in *" ${0##*/} "*) exit 7 ;; esac
"""
_SET_BY_THE_SHELL = ("_", "SHLVL", "OLDPWD")
_OPTION = re.compile(r"--?([A-Za-z][\w.-]*)")
_OVERRIDE = re.compile(r"[+~]*([a-z]\w*)[\w.]*=")
# No option may pass one of these. The tests' positional words begin with `pos`.
_KEEPS_ITS_PLACE = re.compile(r"--|-m|[^=]*\.(py|sh)|pos.*")


@dataclass(frozen=True)
class Situation:
    arguments: tuple[str, ...] = ()
    inherited: dict[str, str] = field(default_factory=dict)


PLAIN = Situation()
FAILING_JOB = Situation(("pos1", "pos 2"), {"FAILING": "python torchrun srun", "MODEL": "m"})
FAILING_STEP = Situation((), {"FAILING": "prepare notify"})


class Started(NamedTuple):
    words: list[str]
    environment: dict[str, str]
    folder_and_input: str


class Observed(NamedTuple):
    started: list[Started]
    output: list[str]
    files: dict[str, bytes | None]
    status: int


def texts_of(template):
    choices = [one.split("¦") for one in _CHOICE.findall(template)]
    count = max([3, *map(len, choices)])
    return [_text_of(template, number) for number in range(count)]


def _text_of(template, number):
    text = _CHOICE.sub(lambda found: found[1].split("¦")[: number + 1][-1], template)
    head = re.match(r"(#.*\n|\n)*", text)[0]
    shebang = "" if head.startswith("#!") else "#!/bin/bash\n"
    return shebang + head + _SITE + text.removeprefix(head) + "\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="surrogateescape"))
    path.chmod(0o755)


def write_scripts(folder, template):
    texts = texts_of(template)
    scripts = [folder / f"run_{letter}.sh" for letter in ascii_lowercase[: len(texts)]]
    for script, text in zip(scripts, texts, strict=True):
        write(script, text)
    return scripts


class Family:
    def __init__(self, root, template, files=None):
        self.root, self.folder = root, root / "jobs"
        self.scripts = write_scripts(self.folder, template)
        for name, text in (files or {}).items():
            write(self.folder / name, text)
        for name in _PROGRAMS:
            write(root / "bin" / name, _RECORDER)
        self.outcomes = {form: api.fold(self.scripts, api.Options(to=form)) for form in FORMS}
        self.stayed = [one for outcome in self.outcomes.values() for one in outcome.stayed]
        assert not any(one.failed for one in self.outcomes.values())
        assert [one for one in self.stayed if "a fault in transpile" in one.reason] == []

    def row(self, name):
        """What a recipe of the Python launcher holds, less the defaults."""
        (launcher,) = self.outcomes["python"].launchers
        recipe = runpy.run_path(str(launcher.output))["RECIPES"][name]
        values = {one: getattr(recipe, one.name) for one in fields(recipe)}
        return {
            one.name: value for one, value in values.items() if value not in (one.default, {}, [])
        }

    def assert_same(self, situations):
        for place, wanted, got in self.differences(situations):
            assert got == wanted, place

    def differences(self, situations):
        """Pairs of what a script did and what its recipe did, by script, launcher and situation."""
        recipes = [
            (script, one.output, name)
            for outcome in self.outcomes.values()
            for one in outcome.launchers
            for name, script in one.recipes.items()
        ]
        for situation in situations:
            wanted = {
                script: self.run(["bash", script.name], situation)
                for script in {script for script, _, _ in recipes}
            }
            for script, launcher, name in recipes:
                interpreter = [LAUNCHER_PYTHON, "-S"] if launcher.suffix == ".py" else ["bash"]
                got = self.run([*interpreter, launcher.name, name, "--"], situation)
                if got != wanted[script]:
                    yield (script.name, launcher.name, situation), wanted[script], got

    def run(self, command, situation):
        """In a fresh copy of the folder, which always has the same path."""
        work, records = self.root / "work", self.root / "records"
        for folder in (work, records):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder, work)
        write(records / "order", "")
        environment = {
            "PATH": f"{self.root / 'bin'}:{os.defpath}",
            "HOME": str(work / "home"),
            "LC_ALL": "C.UTF-8",
            "RECORDS": str(records),
        }
        done = subprocess.run(
            [*command, *situation.arguments],
            cwd=work,
            env=environment | situation.inherited,
            input=b"",
            capture_output=True,
            timeout=60,
        )
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        order = (records / "order").read_text().split()
        return Observed(
            [_started((records / one).read_bytes()) for one in order],
            [_plain_line(line) for line in os.fsdecode(done.stdout).split("\n")],
            {
                str(path.relative_to(work)): path.read_bytes() if path.is_file() else None
                for path in work.rglob("*")
                if not (self.folder / path.relative_to(work)).exists()
            },
            done.returncode,
        )


def _started(record):
    arguments, variables, rest = os.fsdecode(record).split("\1")
    words = arguments.split("\0")[:-1]
    pairs = (one.partition("=") for one in variables.split("\0")[:-1])
    environment = {name: value for name, _, value in pairs if name not in _SET_BY_THE_SHELL}
    return Started(_plain_words(words), environment, rest)


def _plain_line(line):
    return " ".join(_plain_words(line.split())) if " --" in line else line


def _plain_words(words):
    """With options sorted where a recipe may reorder them. Those of one name keep their order."""
    start = next((at for at, word in enumerate(words) if word in _TAKE_ANY_ORDER), len(words))
    plain, options = words[:start], []
    for word in _with_joined_overrides(words[start:]):
        found = _OPTION.match(word)
        if _KEEPS_ITS_PLACE.fullmatch(word) or not (found or options):
            plain += [*_sorted_options(options), word]
            options = []
        elif found:
            name = found[1].replace("_", "-").removeprefix("no-")
            options.append((name, [word]))
        else:
            options[-1][1].append(word)
    return plain + _sorted_options(options)


def _with_joined_overrides(words):
    """A run of `a.b=1 c.d=2` is one word, since argparse lets no option stand inside it."""
    for is_override, run in groupby(words, lambda word: bool(_OVERRIDE.match(word))):
        if is_override:
            yield "\0".join(sorted(run, key=lambda word: _OVERRIDE.match(word)[1]))
        else:
            yield from run


def _sorted_options(options):
    return [word for _, words in sorted(options, key=lambda one: one[0]) for word in words]
