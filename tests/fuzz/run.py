"""Fuzz the whole pipeline with atheris, starting from the fixtures: run.py FOLDER SECONDS.

Each kind of crash or hang is saved once in FOLDER/found. Mend it, and add it to test_found.py.
"""

import random
import re
import shutil
import signal
import sys
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["transpile"]):
    import pipeline

    pipeline.all_rules()

ROOT = Path(__file__).parents[2]
HANG_SECONDS = 20
WORDS = r"""${ } $( ) $(( )) (( [[ ]] <<E <<< <( >( >& |& && || ;; ;& ;;& :- := :+ :? ## %% // ^^
[@] [*] ${! ${# $@ $? $! $0 $1 +=( {1..3} {a,b} ` $' if then elif else fi for while until do done
case esac in function local export declare -A readonly unset eval exec trap source shift set -e -u
read getopts let printf echo wait break continue return exit time IFS= torchrun mpirun srun"""

# Whole words and commands, so that more of the mutants parse.
PIECES = r"""
'' "" $A "$A" ${A:=1} ${A[1]} "${A[@]}" ${!A} ${#A[@]} ${A[@]:1} ${A:-$(b)} ${A/x} $((A++))
$((A=1)) $((1/0)) $((2**-1)) $((A[0])) $(($A$B)) $(()) $() `` $(<f) <(a) $@ "$*" $? $# $10 ${@:0}
${1:?} $! {1..99999} {a,b} ~ * [a] \ -- - = 0 -1 08 99999999999999999999 A=1 A+=1 A=() A[1]=2
A=([k]=v) 2>&1 >f <f <<<x >&- & | && || ; ! ] -n -z -eq -v -a -c -m --a=1 --nnodes -np -x IFS=, f
eval exec trap set shift read local export declare unset cd echo printf cat let test [ break
return exit source wait getopts command
"""


def mutate(data, max_size, seed):
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return atheris.Mutate(data, max_size)
    parts = re.split(rb"(\s+)", data)
    for _ in range(chance.randint(1, 3)):
        pieces = " ".join(chance.choices(PIECES.split(), k=chance.randint(0, 3))).encode()
        place = chance.randrange(0, len(parts), 2)
        parts[place] = chance.choice([pieces, parts[place] + pieces, parts[place] + b"\n" + pieces])
    return b"".join(parts)[:max_size]


class Hang(BaseException):
    """The pipeline's own guards must not catch it."""


def on_alarm(*_):
    raise Hang


def try_input(data):
    signal.signal(signal.SIGVTALRM, on_alarm)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        pipeline.exercise(data)
    except (Exception, Hang) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        detail = getattr(error, "msg", "") or f"{Path(place.filename).stem}-{place.lineno}"
        saved = folder / "found" / f"{type(error).__name__}-{detail.replace('/', '')[:60]}"
        if not saved.exists() or len(data) < saved.stat().st_size:
            saved.write_bytes(data)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


folder, seconds = Path(sys.argv[1]), int(sys.argv[2])
for name in ("found", "inputs"):
    (folder / name).mkdir(parents=True, exist_ok=True)
for number, fixture in enumerate(sorted(ROOT.glob("fixtures/**/*.s[hlb]*"))):
    shutil.copy(fixture, folder / "inputs" / f"fixture{number}")
(folder / "words").write_text("".join(f'"{word}"\n' for word in WORDS.split()))
options = [f"-max_total_time={seconds}", "-max_len=700", f"-dict={folder}/words", "-timeout=300"]
options.append(f"-artifact_prefix={folder}/found/")
atheris.Setup([sys.argv[0], *options, f"{folder}/inputs"], try_input, custom_mutator=mutate)
atheris.Fuzz()
