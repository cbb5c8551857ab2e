"""What `accelerate launch` is told, by its command and by its configuration file."""

from transpile.model.ir.values import Choice, pieces
from transpile.model.launch.options import Option
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.sources.command_settings import settings_of
from transpile.syntax import nodes

_OFF = ("False", "no", "NO", "all", "")  # YAML reads a bare `no` as False
# accelerate never uses these from a file: the defaults of its own options hide them.
_HIDDEN = ("--rdzv-backend", "--same-network", "--enable-cpu-affinity")


class AccelerateConfig:
    """Options go by the pack's names, in both. The command's own win."""

    def __init__(self, editor: CommandEditor) -> None:
        self._editor = editor
        self.file = editor.stated("config_file")
        stored = self._read(self.file) if self.file else []
        self._stored = {one.name: one for one in stored if one.name not in _HIDDEN}

    def _read(self, file: Option) -> list[Option]:
        editor = self._editor
        reads = editor.plan.reads_in(editor.written(file).span)
        chosen = any(isinstance(piece, Choice) for read in reads for piece in pieces(read.value))
        defaults = [read.node.operator for read in reads if isinstance(read.node, nodes.Param)]
        if chosen or not {":-", "-", ":=", "="}.isdisjoint(defaults):
            raise refusal(editor.span, f"{file.spelling} does not always name the same file")
        settings = settings_of(editor.plan, editor.command)
        named = settings.of_launcher("options")
        if named and not named.file:
            raise refusal(editor.span, f"the script writes {file.value}; use options in its place")
        stored = settings.stored if named and not named.caveat else []
        if not any(one.name == "--distributed-type" for one in stored):
            reason = f"{file.value} says how the job is started, and cannot be found or read"
            raise refusal(editor.span, reason)
        return stored

    def option(self, name: str) -> Option | None:
        return self._editor.layer.option(name) or self._stored.get(name)

    def in_effect(self, name: str) -> Option | None:
        """The option, unless its value turns it off."""
        option = self.option(name)
        if option is None or option.text not in _OFF:
            return option
        return None if self.is_stored(option) or self._editor.is_fixed(option) else option

    def is_stored(self, option: Option) -> bool:
        return self._stored.get(option.name) is option

    def shown(self, option: Option) -> str:
        if self.file and self.is_stored(option):
            return f"{option.spelling}: {option.value} in {self.file.value}"
        return str(option)
