import codecs
import os

import pytest

from tests.syntax.printing import to_bytes
from transpile.diagnostics import ScriptError
from transpile.syntax.parser import parse
from transpile.syntax.reading import MAX_BYTES, decode, read_source

CLEAN = "#!/bin/bash\n# 训练\n\nrun \\\n  --a 1\n\n"
CRLF = CLEAN.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CRLF.encode(),
        CLEAN.replace("\n", "\r\n", 3).encode(),
        CLEAN.encode("utf-8-sig"),
        CRLF.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.encode("utf-32-le"),
        codecs.BOM_UTF32_BE + CRLF.encode("utf-32-be"),
    ],
)
def test_saved_forms_give_the_clean_text_and_come_back(data):
    source = decode(data, "job.sh")
    assert source.text == CLEAN
    assert to_bytes(parse(source)) == data


@pytest.mark.parametrize(
    "data", [CLEAN.encode("gbk"), b"# caf\xe9\nrun", codecs.BOM_UTF8 + b"\xe9", b"a\rb\r\r\nc\n"]
)
def test_stray_bytes_survive(data):
    assert to_bytes(parse(decode(data, "job.sh"))) == data


def test_edited_text_keeps_line_ends():
    assert decode(b"a\r\nb\nc\r\n", "job.sh").encode("new\na\nb\n") == b"new\r\na\r\nb\n"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_bytes(codecs.BOM_UTF8 + b" \n"), "empty"),
        (lambda path: path.write_bytes(b"\x7fELF\x02\x01\0\0"), "binary"),
        (lambda path: path.write_bytes(codecs.BOM_UTF16_LE + b"a"), "damaged UTF-16"),
        (lambda path: path.write_bytes(b"#" * (MAX_BYTES + 1)), "too large"),
        (lambda path: path.symlink_to(path), "loop"),
        (lambda path: path.symlink_to("gone"), "points to a missing file"),
        (lambda path: path.mkdir(), "folder"),
        (os.mkfifo, "empty"),
    ],
)
def test_bad_files_get_one_line(tmp_path, make, cause):
    make(tmp_path / "job.sh")
    with pytest.raises(ScriptError) as caught:
        read_source(tmp_path / "job.sh", "job.sh")
    message = str(caught.value.diagnostic)
    assert message.startswith("job.sh: error: ") and cause in message and "\n" not in message


def test_source_remembers_its_path(tmp_path):
    path = tmp_path / "训练 job.sh"
    path.write_text("run")
    source = read_source(path)
    assert (source.name, source.path, source.text) == (str(path), path, "run")
