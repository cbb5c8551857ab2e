from transpile.driver.convert.options import Options
from transpile.driver.convert.translation import translate
from transpile.driver.files.script_search import InputScript

SCRIPT = b"#!/bin/bash\npython train.py \\\n    --lr 1\n"


def convert(line_end):
    [translation] = translate([InputScript.from_stdin(SCRIPT.replace(b"\n", line_end))], Options())
    return translation


def test_crlf_gives_the_same_launcher():
    assert "train.py" in convert(b"\n").code
    assert convert(b"\r\n").code == convert(b"\n").code


def test_cr_alone_is_refused_and_not_read_as_one_comment():
    translation = convert(b"\r")
    assert translation.code is None
    assert "CR alone" in translation.diagnostics[0].message
