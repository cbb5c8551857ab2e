import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.environment._exported_variables import described_values


@rule("bad-device-list", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A visible-device list holds a range or a stray character, or is out of order on Ascend.

    The runtime stops reading at the first entry that it does not understand, so `0-3` does not give
    four devices. Write the numbers out with commas and no blanks.
    """
    for write, text, readers in described_values(context, "devices", "ascending-devices"):
        entries = text.split(",")
        if len(set(entries)) < len(entries) and all(map(str.isdigit, entries)):
            yield Finding(
                write.span, f"{write.name}={text} names a device twice", "name each device once"
            )
        elif re.search(r"\d-\d|\d[;，]\s*\d|\d +\d|[][]", text) and not re.search("[A-Za-z]", text):
            message = f"{write.name}={text} is not a list of device numbers"
            yield Finding(write.span, message, "write each number, with commas between: 0,1,2,3")
        elif re.fullmatch(r"\d+(, *\d+)+", text) and any(
            spec.grammar == "ascending-devices" for _, spec in readers
        ):
            numbers = list(map(int, entries))
            if " " in text or numbers != sorted(numbers):
                message = f"{write.name}={text} must be ascending, with no blanks"
                yield Finding(write.span, message, f"write {','.join(map(str, sorted(numbers)))}")
