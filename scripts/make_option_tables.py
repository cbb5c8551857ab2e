#!/usr/bin/env python3
"""Write transpile/project/python/option_tables from the source of the releases named here.

    .venv/bin/python scripts/make_option_tables.py FOLDER [PACKAGE ...]

Sources are kept in FOLDER/PACKAGE/RELEASE, and fetched if they are not there: wheels with pip, and
Megatron-LM with git. Nothing is installed, imported or run.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from textwrap import dedent

from server_options import sglang_options, vllm_options

from transpile.project.files import Project
from transpile.project.python.interface import DeclaredOption
from transpile.project.python.modules import PythonProgram, find_module
from transpile.project.python.reader import read_interface
from transpile.project.python.tables import TABLES

MEGATRON = "https://github.com/NVIDIA/Megatron-LM"
RELEASES = {
    "transformers": "4.20.1 4.28.1 4.31.0 4.34.1 4.37.2 4.40.2 4.43.4 4.45.2 4.46.3 4.49.0 4.51.3 "
    "4.54.1 4.57.6 5.0.0 5.5.4 5.12.1 5.20.2 5.27.1",
    "trl": "0.9.6 0.12.2 0.14.0 0.16.1 0.18.2 0.21.0 0.24.0 0.27.2 1.0.0 1.7.1 1.14.2 1.21.0",
    "ms-swift": "2.0.5 2.3.2 2.6.1 3.0.3 3.2.2 3.4.1 3.6.4 3.8.3 3.10.3 3.12.6 4.0.4 4.2.3 4.4.2 "
    "4.6.0",
    "megatron-lm": "0.4.0 0.6.0 0.8.0 0.10.0 0.12.3 0.14.0 0.16.1 0.18.2 0.19.0",
    "vllm": "0.4.3 0.5.5 0.6.3 0.6.6 0.7.3 0.8.5 0.9.2 0.10.2 0.11.2 0.13.0 0.15.1 0.17.1 0.19.1 "
    "0.22.1 0.25.1 0.28.0 0.32.0 0.36.0",
    "sglang": "0.2.15 0.3.6 0.4.1 0.4.4 0.4.6.post5 0.4.10 0.5.2 0.5.5 0.5.8 0.5.10 0.5.13 0.5.16 "
    "0.5.19 0.5.23 1.0.1",
}
TRL_CLASSES = "SFTConfig DPOConfig GRPOConfig RewardConfig ModelConfig ScriptArguments"
SWIFT_COMMANDS = "pt sft rlhf infer deploy rollout export eval sample app"
SWIFT_CONFIG = DeclaredOption(("--config",), nargs=1)  # the console script takes it out
MEGATRON_PARSERS = """
    megatron.training.pretrain megatron.training.training.pretrain
    megatron.training.initialize_megatron megatron.training.initialize.initialize_megatron
    megatron.initialize.initialize_megatron megatron.initialize_megatron
    megatron.training.arguments.parse_args megatron.arguments.parse_args
    megatron.training.arguments.parse_and_validate_args
"""

Reader = Callable[[Path], Iterable[DeclaredOption]]


@dataclass
class Entry:
    names: list[str]  # under which it is imported or started; the first stands for it in the file
    role: str
    read: Reader  # gives nothing for a release that lacks it
    traits: dict = field(default_factory=dict)  # fields of its Interface


def entries(package: str) -> list[Entry]:
    match package:
        case "transformers":
            return [
                dataclass_entry("transformers.training_args", "TrainingArguments"),
                dataclass_entry("transformers.training_args_seq2seq", "Seq2SeqTrainingArguments"),
            ]
        case "trl":
            return [dataclass_entry("trl", name) for name in TRL_CLASSES.split()]
        case "ms-swift":
            traits = {"lenient_with": ["--ignore_args_error"]}
            commands = [("swift", "swift.cli", one) for one in SWIFT_COMMANDS.split()]
            commands += [("megatron", "swift.cli._megatron", one) for one in ("pt", "sft", "rlhf")]
            return [
                Entry(
                    [f"{script} {word}", f"{home}.{word}"],
                    "program",
                    partial(swift, home, word),
                    traits,
                )
                for script, home, word in commands
            ]
        case "megatron-lm":
            forks = ("forks of Megatron-LM have further options",)
            return [Entry(MEGATRON_PARSERS.split(), "parses", megatron, {"gaps": forks})]
        case "vllm":
            names = ["vllm serve", "vllm.entrypoints.openai.api_server"]
            return [Entry(names, "program", vllm_options, {"underscores": True})]
        case _:
            adder = "sglang.srt.server_args.ServerArgs.add_cli_args"
            return [
                Entry(["sglang.launch_server"], "program", sglang_options),
                Entry([adder], "adds", sglang_options),
            ]


def dataclass_entry(module: str, name: str) -> Entry:
    probe = f"""
        from transformers import HfArgumentParser
        from {module} import {name}
        HfArgumentParser({name}).parse_args_into_dataclasses()
    """
    package = module.partition(".")[0]

    def read(root: Path) -> Iterable[DeclaredOption]:
        exported = f'"{name}"' in (root / package / "__init__.py").read_text()
        return probed(probe, root) if exported else ()

    return Entry([f"{package}.{name}", f"{module}.{name}"], "dataclass", read)


def megatron(root: Path) -> Iterable[DeclaredOption]:
    old = (root / "megatron/arguments.py").exists()
    module = "megatron.arguments" if old else "megatron.training.arguments"
    return probed(f"from {module} import parse_args; parse_args()", root)


def swift(home: str, word: str, root: Path) -> Iterable[DeclaredOption]:
    file = find_module(Project(), f"{home}.{word}", [root])
    if file is None:
        return []
    # Release 2 builds a second command line, for Megatron-LM.
    found = declared(Project(), file, root)
    own = (one for one in found if not one.releases or one.releases.package != "megatron-lm")
    return [*own, SWIFT_CONFIG]


def probed(text: str, root: Path) -> Iterable[DeclaredOption]:
    """The options of a small program that uses the package."""
    file = root / "probe.py"
    return declared(Project({file: dedent(text)}), file, root)


def declared(project: Project, file: Path, root: Path) -> Iterable[DeclaredOption]:
    interface = read_interface(project, PythonProgram(file, (root,)))
    if interface is None or interface.gaps:
        print(f"incomplete: {file}: {interface and interface.gaps}", file=sys.stderr)
    return interface.declarations if interface else ()


def source(folder: Path, package: str, release: str) -> Path:
    root = folder / package / release
    if root.exists():
        return root
    if package == "megatron-lm":
        clone = ["git", "clone", "--depth=1", f"--branch=core_v{release}", MEGATRON, root]
        subprocess.run(clone, check=True)
        return root
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "-d", scratch]
        pip = [sys.executable, "-m", "pip", "download", *flags, f"{package}=={release}"]
        subprocess.run(pip, check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            wheel.extractall(root, [name for name in wheel.namelist() if name.endswith(".py")])
    return root


def merged_rows(by_release: dict[str, list[DeclaredOption]]) -> Iterable[dict]:
    """One for each option. It accepts whatever any release accepts."""
    groups: dict[str, list[tuple[str, DeclaredOption]]] = {}  # by spelling
    for release, declarations in by_release.items():
        for declaration in declarations:
            known = {
                id(groups[name]): groups[name] for name in declaration.spellings if name in groups
            }
            group = [member for members in known.values() for member in members]
            group.append((release, declaration))
            groups.update({name: group for _, one in group for name in one.spellings})
    order = list(by_release)
    for group in {id(group): group for group in groups.values()}.values():
        having = sorted({release for release, _ in group}, key=order.index)
        row = lenient([declaration for _, declaration in group])
        if (having[0], having[-1]) != (order[0], order[-1]):
            row["releases"] = [having[0], having[-1]]
        yield row


def lenient(declarations: list[DeclaredOption]) -> dict:
    names = dict.fromkeys(name for one in declarations for name in one.spellings)
    row: dict = {"names": " ".join(names)}
    counts = {one.nargs for one in declarations}
    covers = {0: {0}, 1: {1}, "?": {0, 1, "?"}, "+": {1, "+"}, "*": {0, 1, "?", "+", "*"}}
    nargs = next((name for name, covered in covers.items() if counts <= covered), None)
    if nargs is not None:
        row["nargs"] = nargs
    types = {one.type for one in declarations}
    if None not in types and (len(types) == 1 or types == {"int", "float"}):
        row["type"] = min(types)
    if all(one.choices for one in declarations):
        row["choices"] = sorted({choice for one in declarations for choice in one.choices})
    if any(one.accumulates or one.nargs is None for one in declarations):
        row["accumulates"] = None
    return row


def write_table(folder: Path, package: str) -> None:
    releases = RELEASES[package].split()
    described, rows = {}, defaultdict(list)
    for entry in entries(package):
        found = {one: list(entry.read(source(folder, package, one))) for one in releases}
        found = {release: options for release, options in found.items() if options}
        print(entry.names[0], {release: len(options) for release, options in found.items()})
        label = short_name(entry)
        described[label] = {"role": entry.role, "releases": [[*found][0], [*found][-1]]}
        described[label] |= entry.traits
        for row in merged_rows(found):
            rows[json.dumps(row)].append(label)
    options = [
        json.dumps({**json.loads(row), "of": " ".join(of)}) for row, of in sorted(rows.items())
    ]
    parts = [
        f'"releases": {json.dumps(releases)}',
        f'"entries": {one_a_line(described)}',
        '"options": [\n' + ",\n".join(options) + "\n]",
    ]
    (TABLES / f"{package}.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


def short_name(entry: Entry) -> str:
    return entry.names[0].split(".")[-1].replace(" ", "-")


def one_a_line(table: dict) -> str:
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def main(folder: str, *packages: str) -> None:
    index = {
        name: [package, short_name(entry)]
        for package in RELEASES
        for entry in entries(package)
        for name in entry.names
    }
    (TABLES / "index.json").write_text(one_a_line(index) + "\n")
    for package in packages or RELEASES:  # the later ones build on the table of transformers
        write_table(Path(folder).resolve(), package)


if __name__ == "__main__":
    main(*sys.argv[1:])
