"""Which spans of a job's files hold a secret. Every view masks by this one answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from transpile.model.ir.values import Piece, Text, Value, constant, leaves, outer_leaves
from transpile.model.job import Call, Job
from transpile.secrets import Secrets, secrets_in
from transpile.secrets.masking import Range
from transpile.secrets.names import doubt_of_name
from transpile.secrets.signs import has_clue, signs_in
from transpile.secrets.values import Doubt, can_be_secret, is_path
from transpile.secrets.words import Spelled, parts_of

_HOLE = "${_}"  # stands for a piece that is not plain text
_LAST_PIECES = 32  # of a value that grows by appending; earlier writes have shown the rest

_known: WeakKeyDictionary[Job, Secrets] = WeakKeyDictionary()


def secrets_of(job: Job) -> Secrets:
    """Those that the text of its files shows, and those that only their values do.

    The model knows that `login() { wandb login $1; }; login abc` makes a secret of `abc`.
    """
    if job not in _known:
        scripts = [job.script, *(tree for one in job.references for tree in one.trees)]
        texts = dict.fromkeys(script.source.text for script in scripts)
        found = [secrets_in(text) for text in texts]
        if any(map(has_clue, texts)):
            found.append(_ValueSearch(job).secrets())
        _known[job] = Secrets.union(found)
    return _known[job]


def masked_value(value: Value, shown: str, secrets: Secrets) -> str:
    """`shown` is made from the value. Its spans tell a password `root` from the user `root`."""
    for leaf in leaves(value) if secrets.ranges else ():
        if isinstance(leaf, Text) and leaf.span:
            shown = secrets.mask_from(leaf.span, shown)
    return secrets.mask(shown)


class _ValueSearch:
    """Spells out each command and each assigned value, and traces its signs back to the files."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._ranges: dict[str, set[Range]] = defaultdict(set)
        self._values: set[str] = set()
        self._names: set[str] = set()

    def secrets(self) -> Secrets:
        job = self._job
        for write in job.writes:
            if (doubt := doubt_of_name(write.name)) is not None:
                self._assigned(write.value, doubt, write.name)
            if len(write.value) > 1:
                self._search(write.value[-_LAST_PIECES:])
        for line in _command_lines([*job.calls, *job.dead_calls]):
            self._search(line)
        ranges = {text: sorted(found) for text, found in self._ranges.items()}
        return Secrets(ranges, frozenset(self._values), frozenset(self._names - {""}))

    def _assigned(self, value: Value, doubt: Doubt, name: str) -> None:
        if not is_path(_spelled(value)):
            for leaf in outer_leaves(value):
                if isinstance(leaf, Text) and can_be_secret(leaf.text, doubt):
                    self._add(leaf, 0, len(leaf.text), name)

    def _search(self, line: Sequence[Piece]) -> None:
        text = _spelled(line)
        for sign in signs_in(text):
            for part in parts_of(text, sign):
                if isinstance(part, Spelled):
                    for piece, start, end in _pieces_at(line, *part):
                        if isinstance(piece, Text):
                            self._add(piece, start, end, sign.name)
            if not is_path(text[sign.start : sign.end]):
                for piece, _, _ in _pieces_at(line, sign.start, sign.end):
                    if not isinstance(piece, Text):
                        self._assigned((piece,), sign.doubt, sign.name)

    def _add(self, piece: Text, start: int, end: int, name: str) -> None:
        if piece.via and start == 0 and " -" not in piece.text:
            end = len(piece.text)  # a variable's value is one secret, blanks and all
        holders = (read.name for read in piece.via if constant(read.value) == piece.text[start:end])
        self._names.update([name, *holders])
        span = piece.span
        if span is None or not piece.verbatim:
            self._values.add(piece.text[start:end])
        else:
            self._ranges[span.source.text].add((span.start + start, span.start + end))


def _command_lines(calls: Iterable[Call]) -> Iterator[list[Piece]]:
    """The words of each call with its input, and behind the call that is piped into it."""
    line: list[Piece] = []
    for call in calls:
        for word in call.words:
            line += (*word.value, Text(" "))
        for redirection in call.context.redirections:
            if redirection.node in call.node.redirects and "<<" in redirection.node.operator:
                line += (Text("<<< " if redirection.node.heredoc is None else "\n"),)
                line += redirection.target
        if call.context.piped:
            line.append(Text("| "))
        else:
            yield line
            line = []
    yield line


def _spelled(line: Iterable[Piece]) -> str:
    return "".join([piece.text if isinstance(piece, Text) else _HOLE for piece in line])


def _pieces_at(line: Sequence[Piece], start: int, end: int) -> Iterator[tuple[Piece, int, int]]:
    """Those that a range of the spelled line touches, each with its own part of the range."""
    offset = 0
    for piece in line:
        length = len(_spelled((piece,)))
        if length and offset < end and start < offset + length:
            yield piece, max(start - offset, 0), min(end - offset, length)
        offset += length
