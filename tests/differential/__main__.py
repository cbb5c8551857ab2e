"""Run a range of generated jobs, shrink those that fail, and write them to a folder in groups."""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.differential.comparing import TARGETS, compare_job, seed_range
from tests.differential.jobs import DATA, JobGrammar
from tests.differential.recording import write_files
from tests.differential.shrinking import shrink

# A group is named after the first two of these that its shrunk jobs still hold.
CONSTRUCTS = {
    "eval": r"\beval ",
    "alias": r"\balias ",
    "ifs": r"\bIFS\b",
    "shopt": r"\bshopt ",
    "trap": r"\btrap ",
    "started": r"step\.sh|next\.sh",
    "function": r"\(\) \{",
    "unset": r"\bunset |export -n",
    "set": r"\bset [-+]|\bshift\b",
    "sourced": r"settings\.sh|set_env\.sh|a\.env|lib\.sh",
    "array": r"\b(ARGS|hosts)\b",
}


def try_seed(case):
    seed, target = case
    return compare_job(JobGrammar(seed).job(), target)


def shrink_seed(failing):
    (seed, target), failure = failing
    return shrink(JobGrammar(seed).job(), failure, partial(compare_job, target=target))


def group_of(target, job, failure):
    text = "".join(job.files.values())
    held = [name for name, pattern in CONSTRUCTS.items() if re.search(pattern, text)]
    held += ["inherited"] * bool(failure.scenario.env)
    return "-".join([target, failure.verdict, *held[:2]])


def write_case(folder, job, failure):
    """The job's files and inputs, and its conversion. Gives an account of them."""
    args, env = failure.scenario.args, failure.scenario.env
    values = ", ".join(f"{name} = {json.dumps(value)}" for name, value in env.items())
    inputs = f"args = {json.dumps(args)}\nenv = {{ {values} }}\n"
    write_files(folder, {**DATA, **job.files, "case.toml": inputs, "converted.txt": failure.code})
    scope = "every file is converted\n" * job.whole
    return f"=== {folder}\n{scope}{inputs}{job.listing()}{failure.detail.rstrip()}\n\n"


def read_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seed_range, help="such as 0:2000 or 17")
    parser.add_argument("-o", dest="folder", type=Path, required=True, help="a new folder")
    parser.add_argument("--to", choices=TARGETS, help="one target, and not both")
    parser.add_argument("--shrink", type=int, metavar="N", help="shrink only the first N failures")
    parser.add_argument("--workers", type=int, metavar="N", help="the default is one a core")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists")
    return arguments


def main():
    arguments = read_arguments()
    folder, targets = arguments.folder, [arguments.to] if arguments.to else TARGETS
    cases = [(seed, target) for seeds in arguments.seeds for seed in seeds for target in targets]
    folder.mkdir(parents=True)
    groups = defaultdict(list)
    with ProcessPoolExecutor(arguments.workers) as pool:
        compared = list(zip(cases, pool.map(try_seed, cases), strict=True))
        for target in targets:
            own = {seed: found for (seed, to), found in compared if to == target}
            tally = Counter(found.verdict for found in own.values())
            print(f"{target}:", ", ".join(f"{n} {verdict}" for verdict, n in tally.most_common()))
            print("  failing seeds:", *(seed for seed in own if own[seed].failed), flush=True)
        failing = [(case, found) for case, found in compared if found.failed]
        chosen = failing[: arguments.shrink]
        for ((seed, target), _), shrunk in zip(chosen, pool.map(shrink_seed, chosen), strict=True):
            group = group_of(target, *shrunk)
            groups[group].append(write_case(folder / group / str(seed), *shrunk))
            (folder / f"{group}.txt").write_text("".join(sorted(groups[group], key=len)))
    for group in sorted(groups, key=lambda one: -len(groups[one])):
        print(f"{len(groups[group]):4} {folder / group}.txt")
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main())
