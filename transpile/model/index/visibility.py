"""What else can see a script's variables, besides its own `name=` and `$name`.

A rewrite may change what a variable holds only if it finds every use of the variable.
"""

from collections.abc import Iterator, Mapping

from transpile.model.index.libraries import Libraries
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.facts import Step
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text


class Visibility:
    def __init__(
        self,
        index: ScriptIndex,
        libraries: Libraries,
        steps: Mapping[n.Node, Step],
        read_by_other_scripts: set[str],
        starts_job: bool,
    ) -> None:
        self._index, self._libraries, self._steps = index, libraries, steps
        # Those that are also reached in other ways: by `read`, in a trap, in another file, ...
        self.names = {*_spelled_names(index), *read_by_other_scripts, *libraries.of_anything.names}
        # Any name may be. A file that starts no job is there for the scripts that source it.
        self.any_name = not starts_job or _has_indirection(index)

    def is_seen_by_sourced_file(self, assignment: n.Assignment) -> bool:
        return any(
            (step is Step.SOURCE or step is Step.FUNCTION and self._uses_any_name(command))
            and self._index.may_run_after(command, assignment)
            for command, step in self._steps.items()
        )

    def _uses_any_name(self, call: n.Node) -> bool:
        return isinstance(call, n.Simple) and self._libraries.of_step(call).any_name


def _spelled_names(index: ScriptIndex) -> Iterator[str]:
    yield from index.read_in_text
    yield from (one.name for one in index.nodes_of(n.ArithName))
    yield from (one.name for one in index.nodes_of(n.For))
    for word in index.nodes_of(n.Word):  # any command but `echo` may take it for a name
        holder = index.parents[word]
        if not (isinstance(holder, n.Simple) and command_name(holder) == "echo"):
            yield (literal_text(word) or "").partition("=")[0].rstrip("+")


def _has_indirection(index: ScriptIndex) -> bool:
    return bool(index.nodes_of(n.NamesWithPrefix)) or any(
        one.prefix == "!" and one.index is None for one in index.nodes_of(n.Param)
    )
