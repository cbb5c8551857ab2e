"""Verify one conversion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from transpile.verify.results import SandboxUnavailable, Verdict, Verification

__all__ = ["SandboxUnavailable", "Verdict", "Verification", "verify"]


def verify(
    original: Path,
    converted: Path,
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    converted_text: str | None = None,
) -> Verification:
    raise SandboxUnavailable("this version has no sandbox")
