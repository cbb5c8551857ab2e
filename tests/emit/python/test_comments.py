import pytest


def stray(text, encoding):
    return text.encode(encoding).decode(errors="surrogateescape")


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("设置环境变量", "gbk"),
        ("使用8卡 GPU训练", "gbk"),
        ("durée de l'entraînement", "latin-1"),
        ("Größe für alle", "latin-1"),
    ],
)
def test_comments_are_decoded(comment, encoding, main_of):
    saved = stray(comment, encoding)
    code = main_of(f"#SBATCH -N 2 # {saved}\ntrain '#é'  # {saved}\n")
    assert f"#SBATCH -N 2 # {comment}\n" in code and f'"#é"])  # {comment}\n' in code


def test_stray_bytes_in_strings_keep_their_value(main_of):
    assert ascii(stray("# 数据", "gbk"))[1:-1] in main_of(f"train '{stray('# 数据', 'gbk')}'")


def test_a_long_comment_goes_above_its_statement(main_of):
    long = "# " + "why " * 25 + "so"
    assert f"    {long}\n    run(" in main_of(f"train one  {long}\ntrain two")


@pytest.mark.parametrize(
    "script",
    ["{ train a  # first\n}  # second\n", "if train a  # first\n train b  # second\nthen :; fi"],
)
def test_no_comment_replaces_another(script, main_of):
    assert "# first" in main_of(script) and "# second" in main_of(script)
