"""The time and memory of each command on a folder of scripts, beside ShellCheck's.

The folder is only read. Scripts run only under --verify, inside transpile's sandbox.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import generated
from measuring import CHECKOUT, Run, measure
from shapes import SHAPES

_TRANSPILE = (sys.executable, "-m", "transpile")
_SHELLCHECK = ("shellcheck", "--format=gcc")
_LIST_SCRIPTS = """\
import pathlib, sys
from transpile.driver.files.script_search import find_scripts
for script in find_scripts([pathlib.Path(sys.argv[1])])[0]:
    print(script.name, end="\\0")
"""
_SINGLE_RUNS = 7
_BLOCKS = 200
_MOST_GROWTH = 12
_MOST_FOLD_GROWTH = 15
_MOST_MEGABYTES = 200
_MOST_SHAPE_SECONDS = 5
_MOST_SHAPE_MEGABYTES = 300
_MOST_EDIT_MS = 100


class Benchmark:
    def __init__(self, folder: Path, scratch: Path, repeat: int) -> None:
        self.folder, self.scratch, self.repeat = folder, scratch, repeat
        self.peak = 0.0
        self.scripts = self._scripts_in(folder)

    def compare(self) -> None:
        _heading(f"{len(self.scripts)} scripts")
        reference = self._lint_beside_shellcheck(self.folder, self.scripts, 0.5)
        python = self._convert(self.folder)
        _row("--to python", python, _last_line(python))
        fold = self._fold(self.folder)
        _row("fold", fold, _last_line(fold))
        _ratio("--to python / shellcheck", python.wall / reference.wall, 1.25)
        _ratio("fold / --to python", fold.wall / python.wall, 3)

    def checkout(self, folder: Path) -> None:
        scripts = self._scripts_in(folder)
        _heading(f"{folder.name}: {len(scripts)} scripts")
        self._lint_beside_shellcheck(folder, scripts, 0.75)

    def edits(self, scripts: Sequence[Path]) -> None:
        print("\nThe server's answer to an edit, median ms", flush=True)
        for given in ([], *([script] for script in scripts)):
            run = measure(
                [sys.executable, CHECKOUT / "benchmarks/editing.py", *given], self.scratch
            )
            name = given[0].name if given else "200 generated lines"
            _ratio(name, float(run.output.split()[0]), _MOST_EDIT_MS)

    def shapes(self, scripts: Sequence[Path]) -> None:
        texts = {name: shape.script() for name, shape in SHAPES.items()}
        texts |= {script.name: script.read_text() for script in scripts}
        _heading("Costly shapes: the worst of three commands")
        script, runs = self.scratch / "shape.sh", []
        commands = [("lint",), *(("--to", to, "-o", "converted") for to in ("python", "shell"))]
        for name, text in texts.items():
            script.write_text(text)
            own = [self._best([*_TRANSPILE, *one, script], self.repeat) for one in commands]
            slowest = max(own, key=lambda run: run.wall)
            _row(name, replace(slowest, megabytes=max(run.megabytes for run in own)))
            runs += own
        _ratio("slowest, in seconds", max(run.wall for run in runs), _MOST_SHAPE_SECONDS)
        _ratio("largest, in MB", max(run.megabytes for run in runs), _MOST_SHAPE_MEGABYTES)

    def single(self, script: Path) -> None:
        _heading(f"{script.name} alone")
        reference = self._best([*_SHELLCHECK, script], _SINGLE_RUNS)
        lint = self._best([*_TRANSPILE, "lint", script], _SINGLE_RUNS)
        _row("shellcheck", reference)
        _row("lint", lint)
        _ratio("lint / shellcheck", lint.wall / reference.wall, 5)

    def verify(self, count: int) -> None:
        sample = self._copies("sample", count, 1)
        _heading(f"Verification of {min(count, len(self.scripts))} scripts")
        self._convert(sample, output="verified")
        run = self._best([*_TRANSPILE, "verify", sample, "verified"], 1)
        _row("verify", run, _last_line(run))

    def scale(self) -> None:
        count = max(1, len(self.scripts) // 10)
        few, many = self._copies("few", count, 1), self._copies("many", count, 10)
        self._growth(f"{count} scripts, and ten copies of them", few, many)
        _pair("fold", self._fold(few), self._fold(many), _MOST_FOLD_GROWTH)
        short, long = self.scratch / "short.sh", self.scratch / "long.sh"
        for name, text in generated.scripts(_BLOCKS).items():
            short.write_text(text)
            long.write_text(generated.scripts(10 * _BLOCKS)[name])
            self._growth(f"{_BLOCKS} and {10 * _BLOCKS} {name}", short, long)

    def _scripts_in(self, folder: Path) -> list[Path]:
        # In a child: a process starts with its parent's memory, which would count as its peak.
        listed = measure([sys.executable, "-c", _LIST_SCRIPTS, folder], self.scratch).output
        return [Path(name) for name in listed.split("\0") if name]

    def _lint_beside_shellcheck(self, folder: Path, scripts: list[Path], most: float) -> Run:
        """Returns ShellCheck's run."""
        reference = self._best([*_SHELLCHECK, *scripts], self.repeat)
        _row("shellcheck", reference, f"{len(reference.output.splitlines())} findings")
        first = self._transpile("lint", folder)
        _row("lint", first, _last_line(first))
        second = self._best([*_TRANSPILE, "lint", folder], self.repeat, keep_cache=True)
        _row("lint again", second)
        if second.output != first.output:
            sys.exit(f"the cache changed the findings in {folder}")
        _ratio("lint / shellcheck", first.wall / reference.wall, most)
        _ratio("lint again / shellcheck", second.wall / reference.wall, 0.1)
        return reference

    def _growth(self, title: str, small: Path, large: Path) -> None:
        _heading(title)
        pairs = {
            "lint": [self._transpile("lint", path) for path in (small, large)],
            "--to python": [self._convert(path) for path in (small, large)],
        }
        for name, (once, tenfold) in pairs.items():
            _pair(name, once, tenfold, _MOST_GROWTH)

    def _copies(self, name: str, count: int, times: int) -> Path:
        """A folder with `count` scripts, picked at even steps, each of them `times` times."""
        count = min(count, len(self.scripts))
        for index in range(count):
            script = self.scripts[index * len(self.scripts) // count]
            for copy in range(times):
                target = self.scratch / name / str(copy) / script.relative_to(self.folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(script, target)
        return self.scratch / name

    def _convert(self, path: Path, output: str = "converted") -> Run:
        return self._transpile(path, "--to", "python", "--output", output)

    def _fold(self, folder: Path) -> Run:
        return self._transpile("fold", folder, "--output", "converted")

    def _transpile(self, *arguments: str | Path) -> Run:
        return self._best([*_TRANSPILE, *arguments], self.repeat)

    def _best(self, command: Sequence[str | Path], times: int, keep_cache: bool = False) -> Run:
        runs = []
        for _ in range(times):
            shutil.rmtree(self.scratch / "converted", ignore_errors=True)
            if not keep_cache:
                shutil.rmtree(self.scratch / "cache", ignore_errors=True)
            runs.append(measure(command, self.scratch))
        if command[0] == sys.executable:
            self.peak = max(self.peak, *(run.megabytes for run in runs))
        return min(runs, key=lambda run: run.wall)


def _heading(title: str) -> None:
    print(f"\n{title:<44}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}", flush=True)


def _row(name: str, run: Run, result: str = "") -> None:
    figures = f"{run.wall:8.2f}{run.cpu:8.2f}{run.megabytes:9.0f}"
    print(f"  {name:<42}{figures}  {result}".rstrip(), flush=True)


def _ratio(name: str, value: float, most: float) -> None:
    verdict = "met" if value <= most else "MISSED"
    print(f"  {name:<42}{value:8.2f}  at most {most}: {verdict}", flush=True)


def _pair(name: str, once: Run, tenfold: Run, most_growth: float) -> None:
    _row(name, once, _last_line(once))
    _row(f"{name}, tenfold", tenfold, _last_line(tenfold))
    _ratio("growth", tenfold.wall / once.wall, most_growth)


def _last_line(run: Run) -> str:
    """The totals. A conversion may follow them with a hint."""
    said = run.messages.partition("`transpile fold` would")[0]
    return (said.strip() or run.output.strip()).rpartition("\n")[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of shell scripts")
    parser.add_argument("--single", type=Path, metavar="FILE", help="also lint FILE alone")
    for flag, kind, purpose in (
        ("--checkout", "DIR", "also lint this whole repository"),
        ("--edit", "FILE", "also edit FILE through the server"),
        ("--shape", "FILE", "add FILE to the costly shapes"),
    ):
        parser.add_argument(
            flag,
            type=Path,
            action="append",
            default=[],
            metavar=kind,
            help=f"{purpose}; repeatable",
        )
    parser.add_argument(
        "--verify", type=int, default=10, metavar="N", help="verify N scripts (default 10)"
    )
    parser.add_argument(
        "--repeat", type=int, default=1, metavar="N", help="show the fastest of N runs"
    )
    parser.add_argument("--no-scaling", action="store_true", help="leave out growth and shapes")
    options = parser.parse_args()
    for folder in (options.folder, *options.checkout):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    for file in filter(None, (options.single, *options.edit, *options.shape)):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    if options.repeat < 1 or options.verify < 0:
        parser.error("--repeat must be at least 1, and --verify at least 0")
    if not shutil.which("shellcheck"):
        parser.error("shellcheck is not on the PATH")

    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode, and a checkout may not.
        measure([sys.executable, "-m", "compileall", "-q", CHECKOUT / "transpile"], Path(scratch))
        benchmark = Benchmark(options.folder.resolve(), Path(scratch), options.repeat)
        if not benchmark.scripts:
            parser.error(f"found no scripts in {options.folder}")
        benchmark.compare()
        for folder in options.checkout:
            benchmark.checkout(folder.resolve())
        benchmark.edits([script.resolve() for script in options.edit])
        if options.single:
            benchmark.single(options.single.resolve())
        if options.verify:
            benchmark.verify(options.verify)
        if not options.no_scaling:
            benchmark.scale()
        print()
        _ratio("Largest transpile process, in MB", benchmark.peak, _MOST_MEGABYTES)
        if not options.no_scaling:
            benchmark.shapes(options.shape)


if __name__ == "__main__":
    main()
