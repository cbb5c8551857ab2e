import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.model.index.comparisons import Comparison, comparisons
from transpile.model.index.mentions import NUMERIC_TESTS
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes
from transpile.syntax.words import command_name, literal_text

_GLUED_OPENER = re.compile(r"\[\[?[-!\0]|\[\[?\w.*\0")
_WHOLE_NUMBER = re.compile(r"\s*[-+]?\d+\s*")


@rule("malformed-test", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A test in `[ ]` or `[[ ]]` is written so that it cannot give the right answer.

    `[$X = 1 ]` and `[ $X = 1]` fail for want of a blank, and `[ $X=1 ]` is one word, which is
    true. `[ $N > 1 ]` writes a file called 1, `&&` ends a `[`, and `-eq` takes only whole numbers.
    """
    index = context.index
    for command in index.nodes_of(nodes.Simple):
        if command.words and (found := _in_brackets(command)):
            yield found
        elif command_name(command) in ("[", "test"):
            yield from _in_comparisons(context, command)
    for test in (*index.nodes_of(nodes.UnaryTest), *index.nodes_of(nodes.BinaryTest)):
        yield from _in_comparisons(context, test)


def _in_brackets(command: nodes.Simple) -> Finding | None:
    first, last = command.words[0], command.words[-1]
    if _GLUED_OPENER.match(text := written_text(first)):
        opener = "[[" if text.startswith("[[") else "["
        glued = text.replace("\0", "$...")
        message = f"`{glued}` lacks a blank after `{opener}`, so bash takes it for a command's name"
        return Finding(first.span, message, f"put a blank after `{opener}`")
    if command_name(command) != "[":
        return None
    if literal_text(last) != "]" and written_text(last).endswith("]"):
        # `[ -z $X]` is true if X is empty and fails if not, so the right branch runs.
        is_lucky = [literal_text(word) for word in command.words[1:-1]] == ["-z"]
        message = "there is no blank before the `]`, so the test fails"
        if is_lucky:
            message += " with an error whenever the value is not empty"
        severity = error_if(not is_lucky)
        return Finding(last.span, message, "put a blank before `]`", severity=severity)
    if literal_text(last) != "]":
        advice = "end it with `]`; join two tests as in `[ a ] && [ b ]`"
        return Finding(command.span, "this test has no closing `]`, so it fails", advice)
    for redirect in command.redirects:
        if redirect.span.start < last.span.start and not redirect.descriptor:
            message = f"`{redirect.operator}` redirects here, and compares nothing"
            return Finding(redirect.span, message, "write `-gt`, `-ge`, `-lt` or `-le`")
    return None


def _in_comparisons(context: LintContext, node: nodes.Node) -> Iterator[Finding]:
    for test in comparisons(node):
        if _is_one_word(test):
            message = "without blanks around `=` this is one word, so the test is always true"
            yield Finding(test.left.span, message, "put a blank on each side of the operator")
        elif test.operator in NUMERIC_TESTS and test.right:
            for word in (test.left, test.right):
                if _is_no_number(context, word, isinstance(node, nodes.BinaryTest)):
                    message = f"`{test.operator}` compares whole numbers, and this is none"
                    yield Finding(word.span, message, "compare text with `=` or `!=`")


def _is_one_word(test: Comparison) -> bool:
    unquoted = (part.text for part in test.left.parts if isinstance(part, nodes.Literal))
    return test.right is None and test.operator == "-n" and any("=" in text for text in unquoted)


def _is_no_number(context: LintContext, word: nodes.Word, takes_names: bool) -> bool:
    text = literal_text(word)
    if text is None or _WHOLE_NUMBER.fullmatch(text) or context.job.writes_of(text):
        return False
    return not takes_names or text.lower() in ("true", "false") or "." in text
