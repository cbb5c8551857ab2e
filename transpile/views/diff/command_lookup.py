"""Finds the calls behind a test, a `$(...)`, a `$?` or a `&`."""

from functools import cached_property

from transpile.model.ir import values as ir
from transpile.model.job import Call, Job
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk


def followed_scripts(job: Job) -> list[nodes.Script]:
    return list(dict.fromkeys([job.script, *(one.script for one in job.references if one.script)]))


class CommandLookup:
    def __init__(self, job: Job) -> None:
        self.job = job

    def ahead_of(self, place: Span, background: bool) -> str:
        """A name for the last command that is written ahead of a place."""
        ahead = {
            call.span: call.name or "a command"
            for call in self.job.calls
            if call.span.source is place.source
            and call.span.end <= place.start
            and (call.context.background or not background)
            and not call.context.captured
        }
        names = [ahead[span] for span in sorted(ahead, key=lambda span: span.end)] or ["nothing"]
        number = names.count(names[-1])
        return f"{names[-1]} #{number}" if number > 1 else names[-1]

    def background_of(self, call: Call) -> nodes.Node | None:
        """The nearest `&` that it runs under."""
        for one in (call, *call.ancestors()):
            for node in reversed(self._backgrounds):
                if node.span.contains(one.span):
                    return node
        return None

    @cached_property
    def _backgrounds(self) -> list[nodes.Node]:
        found = (node for script in followed_scripts(self.job) for node in walk(script))
        return [node for node in found if isinstance(node, nodes.Background)]

    @cached_property
    def tested(self) -> dict[Span | None, str]:
        """A name for each command whose status is asked for, by its place."""
        places: dict[str, dict[Span, None]] = {}
        for call in self.job.calls:
            if call.context.tested and call.name not in ("[", "test", None):
                pipeline = call.context.pipeline
                if pipeline and call.node is pipeline.commands[-1]:
                    places.setdefault(f"... | {call.name}", {})[pipeline.span] = None
                elif not pipeline:
                    places.setdefault(str(call.name), {})[call.span] = None
        return {
            span: f"`{name}`" + (f" #{number}" if number > 1 else "")
            for name, spans in places.items()
            for number, span in enumerate(spans, 1)
        }

    def pipeline_of(self, symbol: ir.Symbol) -> list[Call]:
        """The calls of a substitution, if it is one command or a plain pipeline."""
        start = self._call_numbers.get(id(symbol.command))
        if start is None:
            return []
        first = self.job.calls[start]
        pipeline = first.context.pipeline
        for whole in filter(None, (first.node, pipeline)):
            if whole in self._substituted:
                commands = whole.commands if isinstance(whole, nodes.Pipeline) else (whole,)
                later = self.job.calls[start:]
                found = [next((c for c in later if c.node is one), None) for one in commands]
                return [*filter(None, found)] if all(found) else []
        return []

    @cached_property
    def _call_numbers(self) -> dict[int, int]:
        return {id(call.words): number for number, call in enumerate(self.job.calls)}

    @cached_property
    def _substituted(self) -> set[nodes.Node]:
        return {
            node.body.commands[0]
            for script in followed_scripts(self.job)
            for node in walk(script)
            if isinstance(node, nodes.CommandSub) and len(node.body.commands) == 1
        }
