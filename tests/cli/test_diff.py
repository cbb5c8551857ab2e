import csv
import io
import json

import pytest

from transpile import api
from transpile.cli.app import main
from transpile.views.plain_text import display_width


@pytest.fixture
def diff(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(texts, *options, status=1):
        names = [f"s{number}.sh" for number in range(len(texts))]
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_text(text + "\n")
        with pytest.raises(SystemExit) as stop:
            main(["diff", *names, *options])
        said = capfd.readouterr()
        assert stop.value.code == status, said
        return said

    return run


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_two_scripts_give_a_list(diff):
    said = diff(["export A=1; python t.py --lr 1 --x", "python t.py --lr=2"])
    assert lines(said.out) == [
        *("- s0.sh", "+ s1.sh", ""),
        *("Options", "--lr 1 -> 2", "--x (set) -> (absent)", ""),
        *("Environment", "A 1 -> (absent)"),
    ]


def test_a_script_is_the_same_as_itself(diff):
    assert "same job" in diff(["python t.py"], "s0.sh", status=0).out


def test_arguments_and_variables_go_to_every_script(diff):
    texts = ['python t.py $1 $N "$2"', "python t.py --format 3 x"]
    diff(texts)
    diff(texts, "--env", "N=3", "--", "--format", "x", status=0)


def test_no_arguments_is_not_unknown_arguments(diff):
    texts = ['python t.py "$@"', "python t.py"]
    diff(texts)
    diff(texts, "--", status=0)


def test_a_folder_stands_for_its_scripts(diff):
    diff(["python a.py", "python b.py"])
    assert json.loads(diff([], ".", "--format", "json").out)["scripts"] == ["s0.sh", "s1.sh"]


@pytest.mark.parametrize("options", [[], [""], ["-", "-"], ["s0.sh", "--env", "x"]])
def test_wrong_usage(diff, options):
    assert diff(["python t.py"], *options, status=2).out == ""


def test_a_bad_script_is_trouble_and_the_rest_are_compared(diff):
    said = diff(["python a.py", "if", "python b.py"], "gone.sh", status=2)
    assert "program a.py -> b.py" in lines(said.out)
    assert "s1.sh:" in said.err and "gone.sh" in said.err
    assert "same job" not in diff(["python a.py"] * 2, "gone.sh", status=2).out


def test_a_doubt_is_trouble(diff):
    text = "while more; do {}; python t.py; done"
    said = diff([text.format("A=1"), text.format("B=1")], status=2)
    assert "cannot be ruled out" in said.out and "s0.sh:1:1: warning" in said.err


def test_the_odd_one_out_is_marked(diff):
    texts = [f"python t.py --size {n} --lr {2 if n == 3 else 1}" for n in (1, 2, 3, 2)]
    shown = lines(diff(texts).out)
    assert [line for line in shown if line.endswith("!")] == ["s2.sh 3 2 !"]
    assert shown[-2:] == ["The same job: s1.sh, s3.sh", "Odd one out: s2.sh, in 1 setting"]
    data = json.loads(diff(texts, "--format", "json").out)
    assert data["groups"] == [[0], [1, 3], [2]]
    assert data["differences"][1] == {
        "section": "options",
        "step": "",
        "name": "--lr",
        "values": ["1", "1", "2", "1"],
        "odd": [2],
    }


def test_a_large_table_fits_the_terminal(diff):
    def script(number):
        options = [f"--a-rather-long-option-{n} {int(n // 2 == number)}" for n in range(60)]
        return f"python t.py {' '.join(options)} --data /{'数据/' * 30}{number}/{'x' * 90}"

    shown = diff([script(number) for number in range(30)]).out.splitlines()
    assert max(map(display_width, shown)) <= 80
    assert sum(line.count("1 !") for line in shown) == 60
    assert len(shown) < 250  # and not 30 rows for each of some 15 tables


def test_a_long_value_shows_where_it_differs(diff):
    path = "/some/folder" * 20
    shown = diff([f"python t.py --a {path}/{name}{path}" for name in ("old", "new")]).out
    assert "--a …folder/old/some/… -> …folder/new/some/…" in lines(shown)


def test_text_stays_text_in_a_spreadsheet(diff):
    changed = ["=1+1", "+1", "-1", "@x", "--flag", "1e-4", "0.10", "007", "1/2", "TRUE", "mar-1"]
    changed += ["0,1", "12345678901234567"]
    kept = ["8", "adam", "/data/x", "a,b;=c"]
    out = diff([f"A='{one}' python t.py" for one in changed + kept], "--format", "csv").out
    heading, *rows = csv.reader(io.StringIO(out))
    assert heading == ["script", "environment: A"]
    assert [row[1] for row in rows] == [f"'{one}" for one in changed] + kept


def test_a_name_stays_text_in_a_spreadsheet(diff, tmp_path):
    (tmp_path / "=x.sh").write_text("python b.py")
    assert '\n"\'=x.sh","b.py"' in diff(["python a.py"], "=x.sh", "--format", "csv").out


@pytest.mark.parametrize("output_format", ["text", "csv", "json"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_script_cannot_steer_the_terminal(diff, output_format, count):
    texts = [r"python t.py $'--\e[2J' $'\e[2J\xff'", *["python t.py"] * count]
    assert "\x1b" not in diff(texts, "--format", output_format).out


def test_the_api_takes_text():
    compared = api.diff([b"python t.py --a $1", b"python t.py --a=1"], args=["1"])
    assert compared.same is True and compared.diagnostics == []
    with pytest.raises(ValueError, match="two or more"):
        api.diff([b"python t.py"])
