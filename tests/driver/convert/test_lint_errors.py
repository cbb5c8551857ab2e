from pathlib import Path

import pytest

from transpile.cli.app import main

FAULTY = "echo start\ntorchrun --master_port 99999 train.py\n"


@pytest.mark.parametrize("way", [(), ("--to", "shell", "-o", "out")])
def test_a_conversion_names_the_errors_that_it_copies(convert, way):
    status, said = convert({"run.sh": FAULTY}, "run.sh", *way)
    (line,) = [one for one in said.splitlines() if "warning: lint error: " in one]
    assert status == 0 and line.startswith("run.sh:2:") and line.endswith("[port-out-of-range]")
    assert said.endswith("1 converted, 1 lint error.\n")


@pytest.mark.parametrize(
    "files",
    [
        {"run.sh": "# transpile: ignore[port-out-of-range]\ntorchrun --master_port 99999 t.py\n"},
        {"run.sh": FAULTY, "transpile.toml": 'ignore = ["port-out-of-range"]'},
        {"run.sh": FAULTY, "transpile.toml": 'exclude = ["run.sh"]'},
        {"run.sh": "python -m torch.distributed.launch train.py $@\n"},
        {"run.sh": "#!/bin/bash\r\npython train.py\r\n"},
    ],
)
def test_what_is_silenced_or_no_error_of_the_launcher_is_not_named(convert, files):
    assert convert(files) == (0, "1 converted.\n")


def test_errors_in_the_baseline_are_not_named(convert):
    convert({"run.sh": FAULTY})
    Path("transpile.toml").write_text('baseline = "known.json"')
    with pytest.raises(SystemExit):
        main(["lint", ".", "--write-baseline"])
    assert "lint error" not in convert({})[1]


def test_faulty_lint_settings_do_not_stop_a_conversion(convert):
    status, said = convert({"run.sh": FAULTY, "transpile.toml": "select = 1"})
    assert status == 0 and "nothing is linted: `select` must be" in said
