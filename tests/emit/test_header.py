import io
import tokenize

import pytest

from transpile.emit.header import add_header, read_generated

CODE = "#!/usr/bin/env python3\nx = 1\n"


@pytest.mark.parametrize(
    "name",
    ["run.sh", "训练 1.sh", "a\nimport os.sh", "a\rb.sh", "coding:rot13", "coding=x", "\udcff.sh"],
)
def test_any_name_stays_one_inert_comment(name, tmp_path):
    data = add_header(CODE, name).encode()
    shebang, header, body = data.splitlines()
    assert (shebang, header[:2], body) == (b"#!/usr/bin/env python3", b"# ", b"x = 1")
    assert tokenize.detect_encoding(io.BytesIO(data).readline)[0] == "utf-8"

    (tmp_path / "out.py").write_bytes(data)
    found = read_generated(tmp_path / "out.py")
    assert found.came_from(name)
    assert not found.came_from("other.sh")
    assert not found.edited


@pytest.mark.parametrize(
    ("old", "new"), [("x = 1", "x = 2"), ("python3", "python"), ("# Gen", "#SBATCH -N 2\n# Gen")]
)
def test_an_edit_anywhere_is_seen(old, new, tmp_path):
    (tmp_path / "out.py").write_text(add_header(CODE, "run.sh").replace(old, new))
    assert read_generated(tmp_path / "out.py").edited
