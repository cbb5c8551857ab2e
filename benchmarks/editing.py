"""How long `transpile server` takes to answer an edit, measured by a client over its pipes.

With no argument it edits a generated script of 200 lines. Files are only read.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types as lsp
from measuring import CHECKOUT
from pygls.lsp.client import LanguageClient

_EDITS = 30
_MOST_SECONDS = 120  # for one answer
_SETTINGS = 95


def median_edit_ms(script: Path | None = None, edits: int = _EDITS) -> float:
    """From sending a changed text to receiving its findings. Opening the script is not counted."""
    with tempfile.TemporaryDirectory() as scratch:
        script = (script or _generated_job(Path(scratch))).resolve()
        return 1000 * statistics.median(asyncio.run(_answer_times(script, edits)))


async def _answer_times(script: Path, edits: int) -> list[float]:
    client, uri = LanguageClient("benchmark", "1"), script.as_uri()
    versions: asyncio.Queue[int | None] = asyncio.Queue()

    @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params: lsp.PublishDiagnosticsParams) -> None:
        if params.uri == uri:
            versions.put_nowait(params.version)

    async def answered(version: int) -> None:
        while await asyncio.wait_for(versions.get(), _MOST_SECONDS) != version:
            pass

    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
    await client.start_io(sys.executable, "-m", "transpile", "server", env=environment)
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    client.initialized(lsp.InitializedParams())
    text = script.read_text(encoding="utf-8", errors="replace")
    opened = lsp.TextDocumentItem(uri, "shellscript", 0, text)
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(opened))
    await answered(0)
    times = []
    for version in range(1, edits + 1):
        change = lsp.TextDocumentContentChangeWholeDocument(f"{text}\necho step {version}\n")
        document = lsp.VersionedTextDocumentIdentifier(version, uri)
        start = time.perf_counter()
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        await answered(version)
        times.append(time.perf_counter() - start)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times


def _generated_job(folder: Path) -> Path:
    """A script that sets many options, with a sourced file and a program that declares them."""
    numbers = range(_SETTINGS)
    (folder / ".git").mkdir()
    (folder / "env.sh").write_text("export MASTER_PORT=${MASTER_PORT:-29500}\n")
    (folder / "train.py").write_text(
        "import argparse\nparser = argparse.ArgumentParser()\n"
        + "".join(f'parser.add_argument("--size-{n}", type=int)\n' for n in numbers)
        + "parser.parse_args()\n"
    )
    (folder / "train.sh").write_text(
        '#!/bin/bash\nset -eo pipefail\nsource "$(dirname "$0")/env.sh"\n'
        + "".join(f"SIZE_{n}=${{SIZE_{n}:-{n}}}\n" for n in numbers)
        + 'if [ "$1" = large ]; then\n    SIZE_1=4096\nfi\nARGS=(\n'
        + "".join(f'    --size-{n} "$SIZE_{n}"\n' for n in numbers)
        + ')\ntorchrun --nproc_per_node 8 --master_port "$MASTER_PORT" \\\n'
        + '    train.py "${ARGS[@]}" 2>&1 | tee train.log\n'
    )
    return folder / "train.sh"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="each is edited where it lies")
    for script in parser.parse_args().scripts or [None]:
        print(f"{median_edit_ms(script):6.1f} ms  {script or 'a generated script of 200 lines'}")


if __name__ == "__main__":
    main()
