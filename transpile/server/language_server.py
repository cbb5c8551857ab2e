"""Speaks the protocol: takes in edits, lints between them, and publishes the findings.

All of it runs in one thread. Edits that come during a lint wait in the pipe, and are all taken in
before the next one starts, so only the newest text is linted.
"""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInternalError
from pygls.lsp.server import LanguageServer

from transpile import __version__
from transpile.lint.engine import crash_message
from transpile.lint.formats.message_text import readable
from transpile.server import code_actions, navigation
from transpile.server.buffers import Buffer
from transpile.server.checked_script import CheckedScript
from transpile.server.findings import EditorFinding, findings_of
from transpile.server.session import EditorSession

_QUIET_SECONDS = 0.005  # with no further edit, before a lint starts
_PAUSE_SECONDS = 0.25  # in typing, before the scripts that read the edited file are linted
_POLL_SECONDS = 1.0  # between looks at the files on disk


class LintServer(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls counts a form feed as a line's end when it applies a part.
        super().__init__("transpile", __version__, lsp.TextDocumentSyncKind.Full)
        self.session = EditorSession()
        self.is_shut_down = False
        self._timer: asyncio.TimerHandle | None = None
        self._found: dict[str, list[EditorFinding]] = {}  # by the URI of the script that was linted
        self._shown: dict[str, list[lsp.Diagnostic]] = {}  # by file, for its present text
        self._faults: set[str] = set()  # of the settings, as they were last shown

    def take_edit(self, uri: str) -> None:
        document = self.workspace.get_text_document(uri)
        text = document.source.encode(errors="replace").decode()  # JSON allows half a character
        language, codec = document.language_id or "", self.workspace.position_codec
        self.session.put(Buffer(uri, text, codec, language, document.version))
        self._shown.pop(uri, None)
        self.work_in(_QUIET_SECONDS, pause=_PAUSE_SECONDS)

    def close(self, uri: str) -> None:
        self.session.close(uri)
        self._shown.pop(uri, None)
        self._publish(uri, [])
        self.work_in(_QUIET_SECONDS)

    def work_in(self, seconds: float, pause: float = _QUIET_SECONDS) -> None:
        """Lint the first script that waits by then, and the others after a pause."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._work, pause)

    def answer(
        self, handler: Callable[[EditorSession, CheckedScript, Any], Any], params: Any
    ) -> Any:
        """From the newest text, even if its findings are not yet published."""
        buffer = self.session.buffers.get(params.text_document.uri)
        if buffer is None or not buffer.is_linted:
            return None
        self.session.refresh()
        script = self.session.current(buffer) or self._lint(buffer)
        try:
            with self.session.reading(script):
                return handler(self.session, script, params)
        except Exception as error:  # pygls would send its text, which may quote a secret
            raise JsonRpcInternalError(crash_message("the request", error)) from None

    def _work(self, pause: float) -> None:
        """One script at a time, so that a new edit goes ahead of the scripts that still wait."""
        if self.is_shut_down:
            return
        self.work_in(_POLL_SECONDS)
        self.session.refresh()
        if waiting := self.session.waiting():
            self._lint(waiting[0])
            self.work_in(pause if waiting[1:] else _POLL_SECONDS)

    def _lint(self, buffer: Buffer) -> CheckedScript:
        script = self.session.check(buffer)
        self._show_new_faults()
        self._publish(buffer.uri, findings_of(self.session, script))
        return script

    def _show_new_faults(self) -> None:
        faults = {str(one.fault) for one in self.session.checked.values() if one.fault}
        for fault in sorted(faults - self._faults):
            message = readable(f"transpile cannot lint: {fault}")
            self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, message))
        self._faults = faults

    def _publish(self, script_uri: str, found: list[EditorFinding]) -> None:
        """A file shows its own findings, and those that the open scripts have in it."""
        before = self._found.pop(script_uri, [])
        if found:
            self._found[script_uri] = found
        waiting = {buffer.uri for buffer in self.session.waiting()}
        fresh = [one for uri in self._found if uri not in waiting for one in self._found[uri]]
        for uri in dict.fromkeys([script_uri, *(one.uri for one in before + found)]):
            if uri not in waiting:
                distinct = {one.report: one.diagnostic for one in fresh if one.uri == uri}
                self._show(uri, list(distinct.values()))

    def _show(self, uri: str, diagnostics: list[lsp.Diagnostic]) -> None:
        if self._shown.get(uri) != diagnostics:
            self._shown[uri] = diagnostics
            version = buffer.version if (buffer := self.session.buffers.get(uri)) else None
            params = lsp.PublishDiagnosticsParams(uri, diagnostics, version)
            self.text_document_publish_diagnostics(params)


def serve() -> int:
    """Talk over standard input and output until the editor leaves. Returns the exit status."""
    logging.getLogger("pygls").setLevel(logging.ERROR)  # it warns of each late cancellation
    server = LintServer()

    @server.feature(lsp.INITIALIZE)
    def initialize(_: lsp.InitializeParams) -> None:
        # Messages name files from here, and text without a file goes by the settings here.
        with suppress(OSError, ValueError):
            os.chdir(server.workspace.root_path or ".")

    @server.feature(lsp.SHUTDOWN)
    def shut_down(_: None) -> None:
        server.is_shut_down = True

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
        server.take_edit(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        server.close(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    @server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def saved(_: object) -> None:
        server.work_in(_QUIET_SECONDS)

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(params: lsp.HoverParams) -> Any:
        return server.answer(navigation.hover, params)

    @server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
    def definition(params: lsp.DefinitionParams) -> Any:
        return server.answer(navigation.definition, params)

    kinds = lsp.CodeActionOptions([code_actions.QUICK_FIX, code_actions.FIX_ALL])

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, kinds)
    def code_action(params: lsp.CodeActionParams) -> Any:
        return server.answer(code_actions.code_actions, params)

    server.start_io()
    return 0 if server.is_shut_down else 1
