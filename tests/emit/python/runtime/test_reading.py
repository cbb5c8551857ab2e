import os
import random
import subprocess
import sys
from pathlib import Path

from tests.emit.python.runtime.bash_table import assert_like_bash, random_text, shell, shown
from transpile.emit.python.runtime.reading import Getopts, read_fields, read_line, split_line


def test_read_fields():
    generator = random.Random(1)
    targets = {0: ("", '"$REPLY"'), 1: ("a", '"$a"'), 2: ("a b", '"$a" "$b"')}
    targets[None] = ("-a all", '"${all[@]}"')
    cases = []
    for ifs in [" \t\n", ",", ", ", ""] * 300:
        text = random_text(generator, [*"abc  ,,\n", "\\,", "\\ c", "\\\n", "\\\\"], 8)
        count, raw = generator.choice(list(targets)), generator.random() < 0.5
        names, values = targets[count]
        code = f"IFS={shell(ifs)} read {'-r' * raw} {names} <<< {shell(text)}; show {values}"
        cases.append((code, shown(read_fields(text, count, ifs, raw))))
    assert_like_bash(cases)


def test_read_line_leaves_the_rest(tmp_path):
    cases = []
    for index, text in enumerate(
        ["a\\\nb\\:c:d\nrest", "no end", "", "\n\n", "a\\\\\nb", "a\0b\n"]
    ):
        path = tmp_path / str(index)
        path.write_text(text)
        for delimiter, raw in [("\n", False), ("\n", True), (":", False), ("", True)]:
            with open(path, "rb", buffering=0) as file:
                line, status = read_line(delimiter, raw, file.fileno())
                ours = shown([status, *split_line(line, 0, raw=raw)]) + os.fsdecode(file.read())
            code = f'read {"-r" * raw} -d {shell(delimiter)}; show $? "$REPLY"; cat'
            cases.append((f"{{ {code}; }} < {path}", ours))
    assert_like_bash(cases)


def test_read_lines():
    code = "from transpile.emit.python.runtime.reading import read_lines; print(read_lines())"
    root = Path(__file__).parents[4]
    output = subprocess.check_output([sys.executable, "-c", code], input=b"a\r\n\nb", cwd=root)
    assert output == b"['a\\r', '', 'b']\n"


def test_getopts():
    generator = random.Random(2)
    choices = ["-a", "-ab", "-b", "-bx", "-ca", "-z", "--", "-", "x", "", "--long", "-:"]
    cases = []
    options = Getopts()
    for spec in ["ab:c", ":ab:c"] * 150:
        args = generator.choices(choices, k=generator.randint(0, 4))
        options.index, ours = 1, []
        while options.next(spec, args):
            ours += [options.option, options.argument, options.index]
        code = f'set -- {shell(*args)}; OPTIND=1; while getopts {spec} o; do show "$o" "$OPTARG"'
        cases.append((code + " $OPTIND; done; show $OPTIND", shown([*ours, options.index])))
    assert_like_bash(cases)
