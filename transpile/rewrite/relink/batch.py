"""What relinking needs to know of the other scripts of a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Conversion:
    """A script's conversion."""

    output: Path  # resolved
    shebang_options: bool  # the conversion obeys them, and `bash x.sh` did not
    standalone: bool  # it carries its own helpers


@dataclass(frozen=True)
class Relink:
    """What relinking one script needs to know of the batch."""

    output: Path  # its own conversion, resolved
    conversions: Mapping[Path, Conversion]  # by the path of the shell script, its folder resolved
    interpreter: str  # runs a conversion
    given_names_by: str | None = None  # a script that starts this one, and hands it scripts
