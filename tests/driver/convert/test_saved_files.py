"""Files as people save them give the clean file's result, or a message that names the cause."""

import errno
import os
from pathlib import Path

import pytest

from transpile.driver.files import atomic_writes

SCRIPT = """#!/bin/bash
# 训练脚本 乗
export CUDA_VISIBLE_DEVICES=0,1
ARGS="--lr 1 --bs 2"
printf '[%s]' `echo a` $ARGS \\
    --name "run one"
"""
PRINTED = "[a][--lr][1][--bs][2][--name][run one]"
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "crlf without the last lf": lambda text: text.replace("\n", "\r\n")[:-1].encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "gbk": lambda text: text.encode("gbk"),
    "latin-1": lambda text: text.replace("训练脚本 乗", "café\\").encode("latin-1"),
    "no last newline": lambda text: text.rstrip().encode(),
    "last backslash": lambda text: (text.rstrip() + " \\\n").encode(),
}
TO_ASCEND = ("--to", "shell", "--from", "cuda", "--accelerator", "ascend", "--in-place")


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_launcher_runs_as_the_clean_script_does(convert, start, saving):
    Path("job.sh").write_bytes(SAVINGS[saving](SCRIPT))
    assert convert({}, "job.sh")[0] == 0
    assert start("python3", "job.py").stdout == PRINTED


@pytest.mark.parametrize("saving", SAVINGS)
def test_an_edit_in_place_is_saved_as_the_file_was(convert, saving):
    Path("job.sh").write_bytes(SAVINGS[saving](SCRIPT))
    Path("job.sh").chmod(0o640)
    assert convert({"clean.sh": SCRIPT}, "clean.sh", "job.sh", *TO_ASCEND)[0] == 0
    assert "ASCEND_RT_VISIBLE_DEVICES" in Path("clean.sh").read_text()
    assert Path("job.sh").read_bytes() == SAVINGS[saving](Path("clean.sh").read_text())
    assert Path("job.sh").stat().st_mode & 0o777 == 0o640


def test_unmarked_utf16_may_begin_with_chinese(convert, start):
    Path("job.sh").write_bytes(SCRIPT.partition("\n")[2].encode("utf-16-le"))
    assert convert({}, "job.sh")[0] == 0
    assert start("python3", "job.py").stdout == PRINTED


@pytest.mark.parametrize(
    "line",
    ['A="乗"', 'A="乗" B="乗"', 'A="乣date乣"', "echo 亅sort", "echo 乗\necho b", 'A="乗$B"'],
)
def test_gbk_whose_second_byte_would_be_code_is_refused(convert, line):
    Path("job.sh").write_bytes(f"# 乗\n{line}\n".encode("gbk"))
    status, messages = convert({}, "job.sh")
    assert status == 1
    assert "job.sh:2:" in messages and "GBK" in messages


@pytest.mark.parametrize(
    "data",
    ["echo '乗' \"乗x 亅 训练\"\n".encode("gbk"), 'echo "café\\$" thé|cat\n'.encode("latin-1")],
)
def test_other_bytes_reach_the_program_as_they_are(convert, start, data):
    Path("job.sh").write_bytes(data)
    assert convert({}, "job.sh")[0] == 0
    options = {"encoding": "latin-1", "env": {**os.environ, "LC_ALL": "C"}}
    expected = start("bash", "job.sh", **options).stdout
    assert expected and start("python3", "job.py", **options).stdout == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"echo a\r\r\n", "two CRs"), (b"\xef\xbb\xbf" * 2 + b"echo a\n", "two byte order marks")],
)
def test_a_file_that_was_converted_twice_is_refused(convert, data, cause):
    Path("job.sh").write_bytes(data)
    status, messages = convert({}, "job.sh")
    assert status == 1 and cause in messages


@pytest.mark.parametrize("text", ['"""', "{0}{x!r}", "\\N{a}\\x", "%s\\", '"); exit(3) #', "{{}"])
def test_comments_values_and_names_stay_text(convert, start, text):
    script = f"# {text}\n\n# {text}\nA='{text}' # {text}\nprintf '[%s]' \"$A$1\" '{text}'\"$1\"\n"
    name = f"训练 {text}x"
    assert convert({f"{name}.sh": script}, f"{name}.sh")[0] == 0
    assert convert({}, f"{name}.sh", "--to", "shell", "-o", "out")[0] == 0
    assert start("python3", f"{name}.py", "z").stdout == f"[{text}z]" * 2
    assert start("bash", f"out/{name}.sh", "z").stdout == f"[{text}z]" * 2


def test_a_link_loop_is_named_and_the_batch_goes_on(convert):
    os.symlink("loop.sh", "loop.sh")
    os.symlink(".", "again")
    status, messages = convert({"job.sh": SCRIPT, "caller.sh": "source loop.sh\nbash loop.sh\n"})
    assert status == 1 and "loop.sh: error: symbolic links lead in a loop" in messages
    assert Path("job.py").exists() and Path("caller.py").exists()


def test_an_edit_in_place_does_not_part_hard_links(convert):
    Path("job.sh").write_text(SCRIPT)
    os.link("job.sh", "twin")
    status, messages = convert({}, "job.sh", *TO_ASCEND)
    assert status == 1 and "hard links" in messages
    assert Path("job.sh").samefile("twin")


@pytest.mark.parametrize("options", [(), TO_ASCEND])
def test_a_read_only_folder_is_named(convert, monkeypatch, options):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(
        atomic_writes, "open", refuse, raising=False
    )  # root ignores a folder's mode
    status, messages = convert({"job.sh": SCRIPT}, "job.sh", *options)
    assert status == 1 and "Read-only file system" in messages
    assert os.listdir() == ["job.sh"] and Path("job.sh").read_text() == SCRIPT
