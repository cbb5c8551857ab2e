"""The shell and the options that a `#!` line names."""

import pytest

from transpile.model.index.shebang import read_shebang


@pytest.mark.parametrize(
    ("line", "shell", "options"),
    [
        ("#!/bin/bash", "bash", {}),
        ("#! /bin/sh -e", "sh", {"errexit": True}),
        ("#!/usr/bin/env -S bash -o pipefail +x", "bash", {"pipefail": True, "xtrace": False}),
        ("#!/bin/bash --login", "bash", {"l": True}),
        ("#!/opt/bash/bin/zsh", "zsh", {}),
        ("#!/usr/bin/env python3 -u", None, {}),
    ],
)
def test_shell_and_options(line, shell, options):
    found = read_shebang(f"{line}\nset -u\n")
    assert (found.line, found.shell, found.options) == (line, shell, options)


@pytest.mark.parametrize("text", ["", "\n#!/bin/bash", " #!/bin/bash", "# !/bin/bash"])
def test_it_must_open_the_file(text):
    assert read_shebang(text) is None
