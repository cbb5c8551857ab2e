"""Turns deepspeed or accelerate into torchrun. Their options are alike, so each keeps its place."""

from collections.abc import Sequence

from transpile.model.launch.options import Option
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.rank_environment import RankSetting
from transpile.rewrite.ports.launchers.source_words import SourceWords, locate
from transpile.rewrite.ports.launchers.targets.to_torchrun import check_arguments, has_unclear_flag
from transpile.syntax import nodes
from transpile.syntax.source import Span

_WIDTH = 100


class OptionRewrite:
    """An option that is neither kept nor replaced is removed."""

    def __init__(self, editor: CommandEditor) -> None:
        self.editor = editor
        self.name = "torchrun"
        self.added: list[str] = []  # options that go straight after the name
        self.settings: list[RankSetting] = []
        self._handled: list[Option] = []
        self._prepared: set[str] = set()

    @property
    def variants(self) -> list[LauncherCommand]:
        """This command on every path. They share the name, and so all that is put beside it."""
        name = self.editor.layer.command[0].span
        return [one for one in self.editor.plan.commands if one.layer.command[0].span == name]

    def value(self, option: Option) -> str:
        return self.editor.value(option, self.editor.written(option))

    def keep(self, option: Option | None, name: str = "", value: str = "") -> None:
        """Under torchrun's name for it, and with another value if one is given."""
        if option is None:
            return
        written = self.editor.written(option)
        first = written.words[0]
        if value and value != self.value(option):
            self.replace(option, [f"{name} {written.quote(value)}"])
            return
        self._handled.append(option)
        if name and name != option.spelling:
            self.editor.edits.append(Edit(first, first.text.replace(option.spelling, name, 1)))

    def replace(self, option: Option, options: Sequence[str]) -> None:
        if options:
            written = self.editor.written(option)
            self._handled.append(option)
            self.editor.edits.append(Edit(written.span, _joined(options, written)))

    def prepare(self, line: str, needs: Option) -> None:
        """Add a statement, once, ahead of the one that holds an option."""
        if line not in self._prepared:
            self._prepared.add(line)
            self.editor.place = self.editor.written(needs)
            self.editor.prepare(line, needs)

    def finish(self, reason: str) -> None:
        editor = self.editor
        if self.name == "torchrun":
            self._protect_arguments()
        dropped = [one for one in editor.options if one not in self._handled and one.name != "--"]
        editor.edits += [editor.written(option).removal() for option in dropped]
        self._rename()
        texts: dict[Span, str] = {}
        for edit in editor.edits:  # what is inserted at one place has to be one edit
            texts[edit.span] = texts.get(edit.span, "") + edit.text
        editor.edits = [Edit(span, text) for span, text in texts.items()]
        editor.finish(reason)

    def _rename(self) -> None:
        editor = self.editor
        span, ahead = editor.name.span, self._settings_ahead()
        if editor.by_module:
            new = "torch.distributed.run"
            if self.name != "torchrun":
                raise refusal(editor.span, "one process needs no launcher; start it with python")
            if ahead and editor.full_name is editor.name:
                raise refusal(editor.span, "python and its -m option are written apart; join them")
        else:
            folder, slash, _ = span.text.rpartition("/")  # torchrun lies beside it
            new = f"{folder}{slash}{self.name}" + '"' * (folder.count('"') % 2)
            if len(editor.layer.command) > 1:
                last = locate(editor.plan.script, editor.layer.command[0], 2)
                if last is None or last.words[1].text != editor.layer.command[1].text:
                    raise refusal(editor.span, "the launcher's name is written in two places")
                span = last.span
        if not editor.by_module and "$" in span.text.rpartition("/")[2]:
            raise refusal(editor.span, "the launcher's name is not written out")
        whole = span._replace(start=editor.full_name.span.start)
        python = whole.text[: span.start - whole.start]
        if self.added and editor.name.holder is not editor.command.call.node:
            self._check_takes_words()
        editor.edits.append(
            Edit(whole, _joined([" ".join([*ahead, python + new]), *self.added], editor.full_name))
        )

    def _check_takes_words(self) -> None:
        """`LAUNCHER=deepspeed` and `"$LAUNCHER"` have room for one word only."""
        editor = self.editor
        word = editor.layer.command[0].word
        is_quoted = (
            word is not None and word.span.text.startswith('"$') and "[@]" not in word.span.text
        )
        if isinstance(editor.name.holder, nodes.Assignment) or is_quoted:
            editor.put_before_program(" ".join(self.added))
            self.added = []

    def _settings_ahead(self) -> list[str]:
        """As assignments where the name begins a command, and else by way of env."""
        editor = self.editor
        name, node = editor.full_name, editor.command.call.node
        begins = name.holder is node and node.words[0].span == name.words[0]
        if self.settings and isinstance(name.holder, nodes.Assignment):
            reason = f"{self.settings[0].name} has to be set where the command is written"
            raise refusal(editor.span, reason)
        words = []
        for one in self.settings:
            old = next((a for a in node.assignments if a.name == one.name), None)
            if begins and old:
                editor.edits.append(Edit(old.span, f"{one.name}={one.value}"))
            else:
                words.append(f"{one.name}={one.value if begins else name.quote(one.value)}")
        return words if begins or not words else ["env", *words]

    def _protect_arguments(self) -> None:
        editor = self.editor
        arguments = [word for one in self.variants for word in one.started]
        if editor.command.family == "deepspeed":
            check_arguments(editor, arguments)
        if has_unclear_flag(editor.plan, arguments) and not editor.layer.option("--"):
            editor.put_before_program("--")


def _joined(parts: Sequence[str], place: SourceWords) -> str:
    """On one line if they fit, and else each on its own."""
    span, gap = place.span, place.gap
    width = len(span.source.line_text(span.line)) - len(span.text) + len(" ".join(parts))
    begins = span.start == place.holder.span.start
    if (gap == " " or begins) and isinstance(place.holder, nodes.Simple | nodes.DoubleQuoted):
        is_long = width > _WIDTH and len(parts) > 2
        gap = f" \\\n{place.holder.span.margin}    " if is_long else " "
        rest = span.source.text[span.end :].partition("\n")[0]
        if is_long and rest.startswith(" ") and rest.strip(' \\"'):
            return gap.join([*parts, ""])[:-1]  # what follows brings its own blank
    return gap.join(parts)
