"""`transpile verify ORIGINAL CONVERTED`: run both in a sandbox and compare."""

from transpile.verify.results import Verification


def show_verification(result: Verification) -> None:
    print(f"{result.verdict.value}: {result.original}")
