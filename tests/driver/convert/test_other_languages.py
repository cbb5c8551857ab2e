import os
from pathlib import Path

import pytest

OTHERS = [
    ("YAML", "job.yaml", "# a job\nname: train\nrun: |\n  python train.py\n"),
    ("YAML", "job", "---\n- hosts: all\n  tasks: []\n"),
    ("YAML", "job.sh", "model:\n  size: 7b\nsteps: [\n  1,\n]\n"),
    ("YAML", "chart.yml", "{{- if .Values.on }}\nkind: Job\n{{- end }}\n"),
    ("a Dockerfile", "Dockerfile", "# syntax=docker/dockerfile:1\nARG V=1\nFROM cuda:$V\nRUN ls\n"),
    ("a Dockerfile", "Dockerfile.gpu", "from ubuntu\nrun ls\n"),
    ("a Dockerfile", "image", "FROM ubuntu\nCMD bash\n"),
    ("Python", "train", "#!/usr/bin/env python3\nprint('a')\n"),
    ("Python", "train.sh", "import os\nimport sys\n"),
    ("Python", "config.py", "lr = 1e-4\nsteps = 10\n"),
    ("Python", "old.py", "import os\nprint 'a'\n"),
    ("a Makefile", "Makefile", "GPUS ?= 8\n.PHONY: all\nall: data\n\tpython train.py\n"),
    ("a Makefile", "targets", "train:\n\tpython train.py\n"),
    ("JSON", "ds.json", '{\n  "stage": 3\n}\n'),
    ("JSON", "ds.jsonc", '// ZeRO\n{\n  "stage": 3,\n}\n'),
    ("Markdown", "pasted.yaml", "```yaml\nname: train\n```\n"),
    ("JSON", "rows", '{"a": 1}\n{"a": 2}\n'),
    ("Markdown", "README.md", "# Training\n\nStart the job on one node.\n"),
    ("Markdown", "README", "# Training\n\n```bash\nbash run.sh\n```\n"),
    ("TOML or INI", "setup.cfg", "[metadata]\nname = a\n"),
]
SHELL = [
    "A=1\npython train.py --lr 1\n",
    "#!/bin/bash\nname: train\n",
    "python3 <<END\nimport os\nprint(os.sep)\nEND\n",
    "python3 -c '\nimport os\nprint(os.sep)\n'\n",
    "cat >job.yaml <<END\nname: train\nsteps:\n- one\nEND\n",
    "cat >notes <<'END'\n```bash\nls\n```\nEND\n",
    "main()\n{\n\tls\n}\nmain\n",
    "FROM=a\nscp $FROM host:/data\nif true; then\n\techo done:\nfi\n",
    "{ ls; }\n",
    "[ -d data ]\nls -l\n",
]


@pytest.mark.parametrize(("language", "name", "text"), OTHERS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_another_language_is_named(convert, language, name, text, line_end):
    status, said = convert({name: text.replace("\n", line_end)}, name)
    assert (status, os.listdir()) == (1, [name])
    assert said == f"{name}: error: the file is {language}, not a shell script\n"


@pytest.mark.parametrize("text", SHELL)
def test_shell_converts_under_any_name(convert, text):
    names = ["a", "b.yaml", "c.py", "Dockerfile", "Makefile", "d.json", "e.md"]
    assert convert(dict.fromkeys(names, text), *names, "--to", "shell", "-o", "out")[0] == 0
    assert len([*Path("out").iterdir()]) == len(names)
