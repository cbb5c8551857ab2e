"""Fuzz with atheris: python -m tests.fuzz.run FOLDER SECONDS [script|project|fold]...

The targets share the time. Each kind of crash or hang is saved once in FOLDER/found, with its
traceback, and makes the exit status 1. Mend it, and add a test.
"""

import random
import signal
import sys
import traceback
from multiprocessing import Process
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
HANG_SECONDS = 20  # of CPU time, for one input
# For each target, the packages whose coverage guides it, and its longest input.
TARGETS = {
    "script": (("transpile",), 700),
    "project": (("transpile.project", "transpile.model.files"), 30_000),
    "fold": (("transpile.rewrite.fold", "transpile.driver.fold"), 10_000),
}
WORDS = r"""${ } $( ) $(( )) (( [[ ]] <<E <<< <( >( >& |& && || ;; ;& ;;& :- := :+ :? ## %% // ^^
[@] [*] ${! ${# $@ $? $! $0 $1 +=( {1..3} {a,b} ` $' if then elif else fi for while until do done
case esac in function local export declare -A readonly unset eval exec trap source shift set -e -u
read getopts let printf echo wait break continue return exit time IFS= torchrun mpirun srun"""


class Hang(BaseException):
    """The pipeline's own guards must not catch it."""


def on_alarm(*_):
    raise Hang


def load(target):
    """Its seeds, what it does with an input, and its mutation."""
    files = (one.relative_to(ROOT) for one in ROOT.glob("transpile/**/*.py"))
    modules = (".".join(one.with_suffix("").parts) for one in files)
    others = [name for name in modules if not name.startswith(TARGETS[target][0])]
    with atheris.instrument_imports(include=["transpile"], exclude=others):
        from tests.fuzz import commands, mutations, pipeline, seeds

        pipeline.all_rules()
    return {
        "script": (seeds.scripts, pipeline.exercise, mutations.mutate_lone_script),
        "project": (seeds.projects, commands.exercise_project, mutations.mutate_project),
        "fold": (seeds.families, commands.exercise_family, mutations.mutate_family),
    }[target]


def save(data, error, target, found):
    place = traceback.extract_tb(error.__traceback__)[-1]
    saved = found / f"{target}-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
    if not saved.exists() or len(data) < saved.stat().st_size:
        saved.write_bytes(data)
        text = "".join(traceback.format_exception(error, limit=-40))
        Path(f"{saved}.traceback").write_text(text, errors="backslashreplace")


def fuzz(target, folder, seconds):
    """Ends the process."""
    seeds, exercise, mutation = load(target)

    def mutate(data, max_size, seed):
        mutant = mutation(data, random.Random(seed), lambda one: atheris.Mutate(one, len(one) + 50))
        return mutant[:max_size]

    def try_input(data):
        signal.signal(signal.SIGPROF, on_alarm)
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            exercise(data)
        except (Exception, Hang) as error:
            save(data, error, target, folder / "found")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    inputs = folder / target
    inputs.mkdir(exist_ok=True)
    for number, data in enumerate(seeds()):
        (inputs / f"seed{number}").write_bytes(data)
    options = [f"-max_total_time={seconds}", f"-max_len={TARGETS[target][1]}", "-len_control=0"]
    options += [f"-dict={folder}/words", f"-artifact_prefix={folder}/found/"]
    options += ["-timeout=300", "-report_slow_units=300"]  # wall time, for what no signal stops
    options.append("-entropic_scale_per_exec_time=1")  # quick inputs get more turns
    atheris.Setup([sys.argv[0], *options, str(inputs)], try_input, custom_mutator=mutate)
    atheris.Fuzz()


def main(folder, seconds, *targets):
    folder, targets = Path(folder).absolute(), targets or list(TARGETS)
    (folder / "found").mkdir(parents=True, exist_ok=True)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in WORDS.split()))
    faults = []
    for target in targets:
        process = Process(target=fuzz, args=(target, folder, max(1, int(seconds) // len(targets))))
        process.start()
        process.join()
        if process.exitcode:
            faults.append(f"{target} ended with status {process.exitcode}")
    faults += sorted(str(one) for one in (folder / "found").iterdir() if one.suffix != ".traceback")
    print("\n".join(faults) or "No crash and no hang.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
