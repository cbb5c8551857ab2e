"""What a conversion is asked for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from transpile.emit.target import TARGETS, Target, load_target

LauncherName = Literal["torchrun", "mpirun", "srun"]


@dataclass(frozen=True)
class Options:
    folder: Path | None = None  # outputs go here, or else beside their scripts
    python: str | None = None  # the interpreter in the shebang
    force: bool = False  # replace generated files that were edited
    write: bool = True
    shared_runtime: bool = False  # launchers import their helpers from one file in their folder
    relink: bool = False  # calls of converted scripts start the conversions
    shell: bool = False  # the same as to="shell"
    clean: bool = True  # tidy shell output
    in_place: bool = False
    accelerator: str | None = None  # to port to
    origin: str | None = None  # the accelerator to port from, if it is not to be detected
    launcher: str | None = None
    packs: tuple[Path, ...] = ()  # further rule packs
    given: tuple[Path, ...] = ()  # every script of the batch, resolved
    report: bool = False  # give each result the details that a report shows
    to: str = "python"  # a key of TARGETS
    tune: bool = False  # also apply the tuning that is usual on the accelerator
    keep_starter: bool = False  # srun or mpirun stays, and starts one torchrun on each node

    @property
    def ports(self) -> bool:
        return bool(self.accelerator or self.launcher)

    @property
    def target(self) -> Target:
        return load_target("shell" if self.shell else self.to)

    def check(self) -> None:
        """Raises ValueError if they make no sense, and ScriptError for a faulty rule pack."""
        from transpile.packs import load_rules  # here, so that `transpile lint` starts without it

        if self.to not in TARGETS:
            raise ValueError(f"for --to, choose from {', '.join(TARGETS)}")
        entries = load_rules(self.packs).entries
        accelerators = [name for kind, name in entries if kind == "accelerator"]
        for flag, name, known in (
            ("--accelerator", self.accelerator, accelerators),
            ("--from", self.origin, accelerators),
            ("--launcher", self.launcher, get_args(LauncherName)),
        ):
            if name and name not in known:
                raise ValueError(f"for {flag}, choose from {', '.join(known)}")
        if self.origin and not self.accelerator:
            raise ValueError("--from goes with --accelerator")
        if self.tune and not self.accelerator:
            raise ValueError("--tune goes with --accelerator")
        if self.keep_starter and self.launcher != "torchrun":
            raise ValueError("--keep-starter goes with --launcher torchrun")
        if self.in_place and (self.folder or not self.target.edits_script):
            raise ValueError("--in-place goes with --to shell, and excludes -o")
        if self.python is not None and not (self.python.strip() and self.python.isprintable()):
            raise ValueError("--python is the path or name of an interpreter, on one line")
