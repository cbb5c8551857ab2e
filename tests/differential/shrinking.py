"""Cut a failing job down to the lines and inputs that it needs in order to fail."""

import re
from dataclasses import replace
from pathlib import PurePath

from tests.differential.jobs import Scenario

LAUNCH = re.compile(r"\s*(train|torchrun) [^;|&(]*")


def shrink(job, failure, compare):
    """The smallest job found that `compare` fails in the same way, and its comparison."""
    job = replace(job, scenarios=(failure.scenario,))
    tried = set()

    def take_first(candidates):
        nonlocal job, failure
        for candidate in map(without_unused_files, candidates):
            if repr(candidate) not in tried:
                tried.add(repr(candidate))
                found = compare(candidate)
                # A new complaint, such as of a function that is gone, would be another fault.
                if found.verdict == failure.verdict and found.complaints <= failure.complaints:
                    job, failure = candidate, found
                    return True
        return False

    before = None
    while job != before:
        before = job
        for name in before.files:
            if name != "job.sh":
                take_first([without_file(job, name)])
        for name in before.files:
            # From the end, so that uses go before what they use, and the places still hold.
            for place in reversed(range(job.files.get(name, "").count("\n"))):
                take_first(smaller_at(job, name, place, without_statement))
        while take_first(with_fewer_inputs(job)):
            pass
    for name, text in before.files.items():
        for place in range(text.count("\n")):
            while take_first(smaller_at(job, name, place, without_word)):
                pass
    return job, failure


def smaller_at(job, name, place, cuts):
    lines = job.files.get(name, "").splitlines(keepends=True)
    if place < len(lines):
        for fewer in cuts(lines, place):
            yield replace(job, files={**job.files, name: "".join(fewer)})


def without_statement(lines, place):
    """Drop the statement that starts here. If it has a body, then try the body alone."""
    depths = [len(line) - len(line.lstrip()) for line in lines] + [0]
    if lines[place].strip() in ("#!/bin/bash", "fi", "done", "}", ")"):
        return
    end = next(later for later in range(place + 1, len(depths)) if depths[later] <= depths[place])
    body = lines[place + 1 : end]
    if not body:
        only_one = depths[place - 1] < depths[place] > depths[end]
        if not only_one:  # a body cannot be empty
            yield lines[:place] + lines[end:]
        return
    yield lines[:place] + lines[end + 1 :]
    yield lines[:place] + [line.removeprefix("  ") for line in body] + lines[end + 1 :]


def without_word(lines, place):
    line = lines[place]
    if LAUNCH.fullmatch(line):
        for word in re.finditer(r"(?<=\S) \S+", line):
            yield [*lines[:place], line[: word.start()] + line[word.end() :], *lines[place + 1 :]]


def without_file(job, name):
    def others(text):
        return "".join(line for line in text.splitlines(keepends=True) if name not in line)

    return replace(job, files={one: others(text) for one, text in job.files.items()})


def without_unused_files(job):
    text = "".join(job.files.values())
    used = [name for name in job.files if name == "job.sh" or PurePath(name).name in text]
    return replace(job, files={name: job.files[name] for name in used})


def with_fewer_inputs(job):
    (scenario,) = job.scenarios
    if job.whole:
        yield replace(job, whole=False)
    if scenario.args:
        yield replace(job, scenarios=(Scenario((), scenario.env),))
    for dropped in [set(scenario.env), *({name} for name in scenario.env)] if scenario.env else []:
        env = {name: value for name, value in scenario.env.items() if name not in dropped}
        yield replace(job, scenarios=(Scenario(scenario.args, env),))
