"""A real client, which starts `transpile server` and talks to it over its pipes."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

CHECKOUT = Path(__file__).parents[2]
PATIENCE = 60  # seconds


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Editor:
    def __init__(self, root, capabilities=None):
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("test", "1")
        self.texts, self.versions, self.published, self.messages = {}, {}, [], []

        @self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published.append(params)

        @self.client.feature(lsp.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

        async def start():
            paths = os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")]))
            command = sys.executable, "-m", "transpile", "server", "--stdio"
            await self.client.start_io(*command, env={**os.environ, "PYTHONPATH": paths})

        self.run(start())
        capabilities = capabilities or lsp.ClientCapabilities()
        self.request(lsp.INITIALIZE, lsp.InitializeParams(capabilities, root_uri=root.as_uri()))

    def run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, PATIENCE))

    def request(self, method, params):
        async def asked():
            return await self.client.protocol.send_request_async(method, params)

        return self.run(asked())

    def wait_until(self, condition):
        async def waited():
            while not condition():
                await asyncio.sleep(0.005)

        self.run(waited())

    def stop(self, politely=True):
        """Returns the server's exit status and its standard error."""
        if politely:
            self.request(lsp.SHUTDOWN, None)
        self.client.exit(None)
        process = self.client._server
        errors = self.run(process.stderr.read())
        self.run(self.client.stop())
        self.loop.close()
        return process.returncode, errors.decode()

    def type(self, file, text, language="shellscript"):
        """Opens the file, if need be, and does not wait."""
        uri = self.uri(file)
        self.versions[uri] = version = self.versions.get(uri, 0) + 1
        if uri in self.texts:
            document = lsp.VersionedTextDocumentIdentifier(version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = lsp.TextDocumentItem(uri, language, version, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self.texts[uri] = text

    def lint(self, file, text, language="shellscript"):
        self.type(file, text, language)
        wanted = self.uri(file), self.versions[self.uri(file)]
        self.wait_until(lambda: any((one.uri, one.version) == wanted for one in self.published))
        return self.findings(file)

    def close(self, file):
        del self.texts[self.uri(file)]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.document(file)))

    def findings(self, file):
        found = [one.diagnostics for one in self.published if one.uri == self.uri(file)]
        return list(found[-1]) if found else []

    def rules(self, file):
        return [one.code for one in self.findings(file)]

    def expect(self, file, *rules):
        self.wait_until(lambda: self.rules(file) == list(rules))

    def marked(self, file, span):
        text = self.texts[self.uri(file)]
        return text[self.offset(text, span.start) : self.offset(text, span.end)]

    def hover(self, file, at):
        params = lsp.HoverParams(self.document(file), self.position(file, at))
        found = self.request(lsp.TEXT_DOCUMENT_HOVER, params)
        return found and found.contents.value

    def definitions(self, file, at):
        params = lsp.DefinitionParams(self.document(file), self.position(file, at))
        found = self.request(lsp.TEXT_DOCUMENT_DEFINITION, params) or ()
        return [(one.uri, one.range.start.line, one.range.start.character) for one in found]

    def actions(self, file, at, only=None):
        here = lsp.Range(self.position(file, at), self.position(file, at))
        params = lsp.CodeActionParams(self.document(file), here, lsp.CodeActionContext([], only))
        return list(self.request(lsp.TEXT_DOCUMENT_CODE_ACTION, params))

    def applied(self, file, action):
        text = self.texts[self.uri(file)]
        for edit in reversed(action.edit.changes[self.uri(file)]):
            start, end = self.offset(text, edit.range.start), self.offset(text, edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        return text

    def position(self, file, at):
        """Of the last occurrence of some text."""
        text = self.texts[self.uri(file)]
        lines = text[: text.rindex(at)].split("\n")
        return lsp.Position(len(lines) - 1, units(lines[-1]))

    def document(self, file):
        return lsp.TextDocumentIdentifier(self.uri(file))

    @staticmethod
    def offset(text, position):
        lines = text.split("\n")
        ahead = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        return sum(len(line) + 1 for line in lines[: position.line]) + len(
            ahead.decode("utf-16-le")
        )

    @staticmethod
    def uri(file):
        return file if isinstance(file, str) else file.as_uri()


@pytest.fixture
def start_editor():
    return Editor


@pytest.fixture(scope="module")
def shared_editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("root"))
    yield editor
    assert editor.stop() == (0, "")


@pytest.fixture
def editor(shared_editor):
    """One server serves a module's tests, each with files of its own."""
    yield shared_editor
    for uri in list(shared_editor.texts):
        shared_editor.close(uri)
    messages, shared_editor.messages = shared_editor.messages, []
    assert messages == []


@pytest.fixture
def folder(tmp_path):
    """A checkout with a program, under a name that a URI must escape."""
    folder = tmp_path / "my jobs #1 训练"
    (folder / ".git").mkdir(parents=True)
    (folder / "train.py").write_text(
        "import argparse\n"
        "def main():\n"
        "    parser = argparse.ArgumentParser()\n"
        '    parser.add_argument("--learning-rate", type=float, default=0.1,\n'
        '                        help="how far a step goes")\n'
        '    parser.add_argument("--name")\n'
        "    parser.parse_args()\n"
        "main()\n"
    )
    return folder
