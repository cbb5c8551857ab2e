"""Mutations that know the shape of their input. The fuzzer adds its own, of plain bytes."""

import re
from contextlib import suppress
from pathlib import Path

from tests.fuzz.python_mutations import mutate_python
from tests.fuzz.seeds import bodies, scripts
from tests.fuzz.trees import pack, unpack
from transpile.diagnostics import ScriptError
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode

# Whole words and commands, so that more of the mutants parse.
PIECES = r"""
'' "" $A "$A" ${A:=1} ${A[1]} "${A[@]}" ${!A} ${#A[@]} ${A[@]:1} ${A:-$(b)} ${A/x} $((A++))
$((A=1)) $((1/0)) $((2**-1)) $((A[0])) $(($A$B)) $(()) $() `` $(<f) <(a) $@ "$*" $? $# $10 ${@:0}
${1:?} $! {1..99999} {a,b} ~ * [a] \ -- - = 0 -1 08 99999999999999999999 A=1 A+=1 A=() A[1]=2
A=([k]=v) 2>&1 >f <f <<<x >&- & | && || ; ! ] -n -z -eq -v -a -c -m --a=1 --nnodes -np -x IFS=, f
eval exec trap set shift read local export declare unset cd echo printf cat let test [ break
return exit source wait getopts command
"""

# For the words of JSON, YAML, host files and requirements, and the values of options.
VALUES = r"""
null ~ true 0 -1 1.5 1e999 .nan .inf 0x 1_0 1:2 ² 99999999999999999999 "" "auto" [] {} [[]] [null]
[1,2] {"a":1} {a:{}} "\u0000" "\ud800" &a *a <<: ? - --- | > !!int !!float !!bool !!set # // /* , :
??? ${a} ${..a} ${ } _self_ _global_ _here_ _group_ override optional defaults @ a@b.c . .. / a/..
a.0 a.-1 pkg:// file:// slots= == >= ~= +a= ++a= ~a a.b=1 range(1,2) $A $(a) \ ' "
"""
# Places for a whole script, in some of which it never runs.
FRAMES = (
    b"exit\n%s",
    b"if false; then\n%s\nfi",
    b'if [ "$1" ]; then\n%s\nfi',
    b"f() {\n%s\n}",
    b"f() {\n%s\n}\nf; f",
    b"for a in 1 $2; do\n%s\ndone",
    b"(\n%s\n) | tee log &",
    b"a=$(\n%s\n)",
    b"bash <<'E'\n%s\nE",
)
_TOKEN = re.compile(rb"""("[^"\n]*"|[^\s:,=\[\]{}]+)""")


def mutate_script(body, chance):
    if chance.random() < 0.15:
        return chance.choice(FRAMES) % body
    parts = re.split(rb"(\s+)", body)
    for _ in range(chance.randint(1, 3)):
        pieces = " ".join(chance.choices(PIECES.split(), k=chance.randint(0, 3))).encode()
        place = chance.randrange(0, len(parts), 2)
        parts[place] = chance.choice([pieces, parts[place] + pieces, parts[place] + b"\n" + pieces])
    return b"".join(parts)


def mutate_value(body, chance):
    parts = _TOKEN.split(body)
    if tokens := parts[1::2]:
        place = chance.randrange(1, len(parts), 2)
        value = chance.choice(chance.choice((VALUES.encode().split(), tokens)))
        repeated = value * chance.choice((2, 2, 2, 300, 5000))
        parts[place] = chance.choice([value, value, value, parts[place] + value, repeated, b""])
    return b"".join(parts)


def mutate_lines(body, chance, donors):
    lines = body.split(b"\n")
    place = chance.randrange(len(lines))
    line, other = lines[place], chance.choice(chance.choice([body, *donors]).split(b"\n"))
    choices = ([], [other], [line, other], [line, line], [b"  " + line], [line.lstrip()])
    lines[place : place + 1] = chance.choice(choices)
    return b"\n".join(lines)


def mutate_file(name, body, chance, mutate_bytes):
    suffix, draw = Path(name).suffix, chance.random()
    if draw < 0.05:
        return mutate_bytes(body)
    if suffix == ".py":
        return mutate_python(body, chance)
    if draw < 0.35:
        return mutate_lines(body, chance, bodies(suffix))
    if draw < 0.65 and suffix == ".sh":
        return mutate_script(body, chance)
    return mutate_value(body, chance)


def mutate_lone_script(data, chance, mutate_bytes):
    return mutate_bytes(data) if chance.random() < 0.3 else mutate_script(data, chance)


def mutate_project(data, chance, mutate_bytes):
    files = unpack(data) or {"job.sh": data}
    for _ in range(chance.randint(1, 3)):
        (name,) = chance.choices(list(files), [len(body[:1500]) + 100 for body in files.values()])
        files[name] = mutate_file(name, files[name], chance, mutate_bytes)
    if chance.random() < 0.02:
        del files[chance.choice(list(files))]
    return pack(files)


def mutate_family(data, chance, mutate_bytes):
    """An odd line only reaches the merge if others have it too, so most changes go to several."""
    files = unpack(data) or {"run_0.sh": data}
    for _ in range(chance.randint(1, 2)):
        old = chance.choice(chance.choice(list(files.values())).split(b"\n"))
        if chance.random() < 0.3:
            new = old + b"\n" + chance.choice(scripts()).removeprefix(b"#!/bin/bash\n").rstrip()
        else:
            new = mutate_file("run.sh", old, chance, mutate_bytes)
        count = chance.choice((len(files), chance.randint(1, len(files))))
        for name in chance.sample(list(files), count):
            own = mutate_value(new, chance) if chance.random() < 0.3 else new
            changed = (b"\n" + files[name]).replace(b"\n%s\n" % old, b"\n%s\n" % own, 1)[1:]
            with suppress(ScriptError):
                parse(decode(changed, name))
                files[name] = changed
    return pack(files)
