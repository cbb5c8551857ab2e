"""Hover and go to definition."""

from lsprotocol import types as lsp

from transpile.lint.formats.message_text import readable
from transpile.secrets import secrets_in
from transpile.server.checked_script import CheckedScript
from transpile.server.descriptions import Description
from transpile.server.options import describe_option
from transpile.server.session import EditorSession
from transpile.server.variables import describe_variable
from transpile.syntax.source import Span
from transpile.views.inspect.secret_masking import Masker


def hover(_: EditorSession, script: CheckedScript, params: lsp.HoverParams) -> lsp.Hover | None:
    if (found := _description(script, params.position)) is None:
        return None
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, readable(found.markdown)))


def definition(
    session: EditorSession, script: CheckedScript, params: lsp.DefinitionParams
) -> list[lsp.Location] | None:
    found = _description(script, params.position)
    locations = []
    for file, line, column in found.places if found else ():
        buffer = session.buffer_named(file, script)
        start = buffer.position(line, column) if column else buffer.start_of(line)
        locations.append(lsp.Location(buffer.uri, lsp.Range(start, start)))
    return locations or None


def _description(script: CheckedScript, position: lsp.Position) -> Description | None:
    line, column = script.buffer.line_and_column(position)
    context = script.context
    if context is None or line > context.source.text.count("\n") + 1:
        return None
    source = context.source
    offset = source.line_start(line) + min(column - 1, len(source.line_text(line)))
    cursor = Span(source, offset, offset)
    # The model lacks a broken line, which may be the one that marks a secret.
    masker = Masker(context.job, secrets_in(script.buffer.text))
    return describe_option(context, masker, cursor) or describe_variable(context, masker, cursor)
