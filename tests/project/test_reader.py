"""What the reader makes of small programs, compared with the parser that they really build."""

import json
import subprocess
import sys
from textwrap import dedent, indent

import pytest

from transpile.project import Project
from transpile.project.python.modules import PythonProgram
from transpile.project.python.reader import read_interface

# Runs main.py, and prints the parser that is first asked to refuse unknown words.
SPY = """
import argparse, json, runpy, sys

def described(parser):
    options, commands = {}, {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            commands = {name: described(one) for name, one in action.choices.items()}
            continue
        for spelling in action.option_strings or [action.dest]:
            options[spelling] = {
                "nargs": {None: 1}.get(action.nargs, action.nargs),
                "type": {int: "int", float: "float", bool: "truthy"}.get(action.type),
                "choices": action.choices and sorted(map(str, action.choices)),
                "required": action.required,
            }
    return {"options": options, "commands": commands, "abbreviations": parser.allow_abbrev}

def report(parser, *given, **named):
    print(json.dumps(described(parser)))
    sys.exit()

argparse.ArgumentParser.parse_args = report
runpy.run_path("main.py", run_name="__main__")
"""
START = "import argparse, sys\nparser = argparse.ArgumentParser()\nparser.add_argument('--a')\n"
LIBRARY = """
    import argparse
    def parse_args(extra_args_provider=None, ignore_unknown_args=False):
        parser = argparse.ArgumentParser(allow_abbrev=False)
        parser.add_argument("--own", type=int)
        if extra_args_provider is not None:
            parser = extra_args_provider(parser)
        if ignore_unknown_args:
            return parser.parse_known_args()[0]
        return parser.parse_args()
"""


@pytest.fixture
def read(tmp_path):
    def read(files, function=None):
        for name, text in ({"main.py": files} if isinstance(files, str) else files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text))
        program = PythonProgram(tmp_path / "main.py", (tmp_path,), function)
        return read_interface(Project(), program)

    return read


def real_parser(folder):
    done = subprocess.run([sys.executable, "-c", SPY], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def described(view):
    options = {
        spelling: {
            "nargs": one.nargs,
            "type": one.type,
            "choices": one.choices and sorted(one.choices),
            "required": one.required,
        }
        for one in view.declarations
        for spelling in one.spellings
    }
    commands = {name: described(one) for name, one in view.subcommands.items()}
    return {"options": options, "commands": commands, "abbreviations": view.abbreviations}


def names(view):
    return {spelling for one in view.declarations for spelling in one.spellings} - {"-h", "--help"}


EXACT = {
    "kinds of argument": START
    + dedent("""
        parser.add_argument("data")
        parser.add_argument("-n", "--count", type=int, choices=range(1, 4), required=True)
        parser.add_argument("--rates", type=float, nargs=argparse.ONE_OR_MORE)
        parser.add_argument("--fast", action="store_true")
        parser.add_argument("--cache", action=argparse.BooleanOptionalAction)
        parser.add_argument("--odd", type=bool)
        parser.add_argument_group("g").add_argument("--pair", nargs=2)
        parser.parse_args()
    """),
    "loops and formats": START
    + dedent("""
        SIZES = {"width": 1, "head_count": 2}
        for side in ("train", "eval"):
            for name, default in SIZES.items():
                if side == "eval" and name == "width":
                    continue
                parser.add_argument(f"--{side}-{name.replace('_', '-')}", type=type(default))
        for at, name in enumerate("x y z".split()):
            if at == 2:
                break
            parser.add_argument("--%s%d" % (name, at), "--{}".format(name), choices=list(SIZES))
        [parser.add_argument(*flags, **more) for flags, more in [(["-q"], dict(nargs="?"))]]
        parser.parse_args()
    """),
    "imports": {
        "main.py": """
            import pkg.options as options
            from pkg import make
            def main():
                from pkg.more import add as add_more
                parser = make()
                options.add(parser.add_argument_group("one"))
                add_more(parser=parser)
                parser.parse_args()
            if __name__ == "__main__":
                main()
        """,
        "pkg/__init__.py": "from .make import *\nfrom . import options",
        "pkg/make.py": """
            from argparse import ArgumentParser as Parser
            def make():
                return Parser(allow_abbrev=False)
            if __name__ == "__main__":
                parser = make()
                parser.add_argument("--only-when-run")
                parser.parse_args()
        """,
        "pkg/options.py": "def add(group):\n    group.add_argument('--one')",
        "pkg/more.py": "def add(parser, name='--two'):\n    parser.add_argument(name)",
    },
    "a provider through a wrapper": {
        "main.py": """
            from functools import partial, wraps
            from library import parse_args
            def with_more(provider):
                @wraps(provider)
                def wrapper(parser, **named):
                    parser.add_argument("--wrapped")
                    return provider(parser, **named)
                return wrapper
            @with_more
            def add(parser, name):
                parser.add_argument(name)
                return parser
            parse_args(ignore_unknown_args=True)
            parse_args(partial(add, name="--extra"))
        """,
        "library.py": LIBRARY,
    },
    "classes": """
        import argparse
        class Parser(argparse.ArgumentParser):
            def __init__(self, **named):
                super().__init__(**named)
                self.add_argument("--always")
            def add_switch(self, name):
                self.add_argument(f"--with-{name}", action="store_true")
        class Base:
            prefix = "base"
            def __init__(self):
                self.parser = Parser(allow_abbrev=False)
                self.declare()
            def declare(self):
                self.parser.add_argument(f"--{self.prefix}-size")
            @classmethod
            def start(cls):
                return cls().parser.parse_args()
        class Base(Base):
            prefix = "train"
            def declare(self):
                super().declare()
                self.parser.add_switch("cache")
        Base.start()
    """,
    "parents and subcommands": START
    + dedent("""
        common = argparse.ArgumentParser(add_help=False)
        common.add_argument("--seed", type=int)
        commands = parser.add_subparsers(dest="command")
        commands.add_parser("fit", aliases=["train"], parents=[common]).add_argument("--lr")
        commands.add_parser("test")
        parser.parse_args()
    """),
    "dataclass fields": START
    + dedent("""
        import dataclasses, typing
        @dataclasses.dataclass
        class Base:
            steps: typing.Optional[int] = None
            LIMIT: typing.ClassVar[int] = 3
        @dataclasses.dataclass
        class Settings(Base):
            use_cache: bool = True
            mode: typing.Literal["a", "b"] = dataclasses.field(default="a", metadata={"as": "-m"})
            derived: int = dataclasses.field(default=0, init=False)
        def keywords(kind):
            if typing.get_origin(kind) is typing.Union:
                return keywords(typing.get_args(kind)[0])
            if typing.get_origin(kind) is typing.Literal:
                return {"choices": typing.get_args(kind)}
            return {"action": "store_false"} if kind is bool else {"type": kind}
        for field in dataclasses.fields(Settings):
            if field.init:
                name = ("--no-" if field.default is True else "--") + field.name
                parser.add_argument(field.metadata.get("as", name), **keywords(field.type))
        parser.parse_args()
    """),
    "a global parser that another module adds to": {
        "main.py": "import extension\nfrom options import parser\nparser.parse_args()",
        "options.py": START,
        "extension.py": "from options import parser\nparser.add_argument('--added')",
    },
    "a parse on import": {
        "main.py": "from options import args\nprint(args.a + 'x')",
        "options.py": START + "args = parser.parse_args()",
    },
    "a replaced function": {
        "main.py": """
            import library
            def add(parser):
                parser.add_argument("--new")
            library.add = add
            library.parse()
        """,
        "library.py": """
            import argparse
            def add(parser):
                parser.add_argument("--old")
            def parse():
                parser = argparse.ArgumentParser()
                add(parser)
                parser.parse_args()
        """,
    },
}


@pytest.mark.parametrize("name", EXACT)
def test_the_view_is_that_of_argparse(name, read, tmp_path):
    view = read(EXACT[name])
    assert (view.gaps, view.leftovers) == ((), "refused")
    assert described(view) == real_parser(tmp_path)


# Each really has `--hidden`.
HARD = {
    "a computed name": "import os\nparser.add_argument(os.environ.get('NO_SUCH', '--hidden'))",
    "a callback": "list(map(lambda name: parser.add_argument(name), ['--hidden']))",
    "a method as a value": "list(map(parser.add_argument, ['--hidden']))",
    "a computed method": "getattr(parser, 'add_argument' + sys.argv[0][:0])('--hidden')",
    "a copy": "import copy\nparser = copy.deepcopy(parser)\nparser.add_argument('--hidden')",
    "a private table": "parser._actions[-1].option_strings.append('--hidden')",
    "a loop of unknown length": """
        name = "--hidde"
        while not name.endswith("n"):
            name += "n"
        parser.add_argument(name)
    """,
    "a registry": """
        MODELS = {"none": None}
        def register(kind):
            MODELS[kind.__name__] = kind
        @register
        class Model:
            def add(parser):
                parser.add_argument("--hidden")
        for model in MODELS.values():
            if model:
                model.add(parser)
    """,
    "a registry object": """
        class Registry:
            def __init__(self):
                self.adders = []
            def register(self, adder):
                self.adders.append(adder)
        REGISTRY = Registry()
        @REGISTRY.register
        def add(parser):
            parser.add_argument("--hidden")
        for adder in REGISTRY.adders:
            adder(parser)
    """,
    "a handler": """
        try:
            import no_such_module
        except ImportError:
            parser.add_argument("--hidden")
    """,
    "an early return": """
        def name():
            if len(sys.argv) > 9:
                return "--other"
            return "--hidden"
        parser.add_argument(name())
    """,
    "deep recursion": """
        def add(depth):
            add(depth - 1) if depth else parser.add_argument("--hidden")
        add(50)
    """,
}


@pytest.mark.parametrize("name", HARD)
def test_a_view_has_the_option_or_a_gap(name, read, tmp_path):
    view = read(START + dedent(HARD[name]) + "\nparser.parse_args()")
    assert "--hidden" in real_parser(tmp_path)["options"]
    assert view.gaps or "--hidden" in names(view)


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        (START + "import absent\nabsent.add(parser)\nparser.parse_args()", "absent.add"),
        (
            {
                "main.py": "import absent\nfrom shared import parser\n"
                "absent.add(parser)\nparser.parse_args()",
                "shared.py": START,
            },
            "absent.add",
        ),
        (
            "import absent\nclass Parser(absent.Parser): pass\n"
            "parser = Parser()\nparser.add_argument('--a')\nparser.parse_args()",
            "a parser is not known",
        ),
        (
            {
                "main.py": "import vendor.adaptor, library.args\nlibrary.args.parse_args()",
                "library/args.py": LIBRARY,
                "vendor/adaptor.py": "register('library.args.parse_args', wrapper)",
            },
            "vendor patches the parser of library",
        ),
        (
            "import mindspeed.megatron_adaptor\nfrom megatron.training import pretrain\npretrain()",
            "mindspeed may patch the parser of megatron",
        ),
    ],
)
def test_a_gap_names_its_cause(files, gap, read):
    assert any(gap in one for one in read(files).gaps)


KNOWN = "args, rest = parser.parse_known_args()\n"


@pytest.mark.parametrize(
    ("ending", "leftovers"),
    [
        ("parser.parse_args(sys.argv[1:])", "refused"),
        ("parser.parse_args([])\nparser.parse_known_args()", "ignored"),
        (KNOWN, "ignored"),
        (KNOWN + "parser.parse_args()", "refused"),
        (KNOWN + "if rest:\n    raise ValueError(rest)", "refused"),
        (KNOWN + "if len(rest) > 0:\n    parser.error('no')", "refused"),
        (KNOWN + "p = parser\nif rest:\n    p.error('no')", "refused"),
        (KNOWN + "assert not rest", "refused"),
        (KNOWN + "assert all('--' not in word for word in rest)", "refused"),
        (KNOWN + "import other\nother.main(rest)", "passed on"),
        (KNOWN + "sys.argv[1:] = rest", "passed on"),
        (KNOWN + "import fire\nfire.Fire()", "passed on"),
        ("sys.argv.remove('--b')\nparser.parse_args()", "passed on"),
        ("sys.argv = sys.argv[:2]\nparser.parse_args()", "passed on"),
        ("parser.parse_args(sys.argv[2:])", "passed on"),
        ("parser.parse_args([one for one in sys.argv[1:] if one != '--b'])", "passed on"),
        ("if '--b' in sys.argv:\n    sys.exit()\nparser.parse_args()", "passed on"),
        (
            "if not sys.argv[1:]:\n    parser.print_help()\n    exit()\nparser.parse_args()",
            "refused",
        ),
        ("try:\n    parser.parse_args()\nexcept SystemExit:\n    pass", "passed on"),
    ],
)
def test_what_becomes_of_leftovers(ending, leftovers, read):
    assert read(START + ending).leftovers == leftovers


def test_a_second_parser_takes_the_leftovers_of_the_first(read):
    second = "other = argparse.ArgumentParser()\nother.add_argument('--b')\nother.parse_args(rest)"
    view = read(START + KNOWN + second)
    assert (names(view), view.leftovers, view.gaps) == ({"--a", "--b"}, "refused", ())


def test_an_option_can_turn_the_refusal_off(read):
    check = "if rest:\n    if not args.a:\n        raise ValueError(rest)"
    assert read(START + KNOWN + check).lenient_with == ("--a",)


def test_what_holds_on_one_path_only_is_not_demanded(read):
    view = read(
        START
        + dedent("""
        import os
        if os.getenv("CLUSTER"):
            parser.add_argument("--nodes", required=True)
            parser.add_argument("--mode", choices=["a"], type=str)
        else:
            parser.add_argument("--mode", choices=["b"], type=str)
        parser.add_argument("--kind", choices=["a"]).choices.append("b")
        parser.add_argument("--case", choices=["a"], type=str.lower)
        group = parser.add_mutually_exclusive_group()
        group.add_argument("--on")
        group.add_argument("--off")
        parser.parse_args()
    """)
    )
    assert not any(one.required or one.choices for one in view.declarations)
    assert (view.gaps, view.exclusive) == ((), (("--on", "--off"),))


def test_dataclasses_become_options_as_in_transformers(read):
    view = read("""
        import enum, sys
        from dataclasses import dataclass, field
        from typing import Literal, Optional
        from transformers import HfArgumentParser, TrainingArguments
        class Pace(enum.Enum):
            SLOW = "slow"
        @dataclass
        class TrainingArguments(TrainingArguments):
            seed: float = 0.5
        @dataclass
        class Own:
            data_path: str
            use_cache: bool = True
            sizes: Optional[list[int]] = field(default=None, metadata={"aliases": ["-s"]})
            mode: "Literal['a', 'b']" = "a"
            pace: Pace | str = "slow"
            total: int = field(default=0, init=False)
            exact: Optional[bool] = None
        parser = HfArgumentParser((Own, TrainingArguments))
        if sys.argv[1].endswith(".json"):
            parser.parse_json_file(sys.argv[1])
        else:
            parser.parse_args_into_dataclasses()
    """)
    found = view.by_spelling
    assert (view.gaps, view.leftovers) == ((), "refused")
    assert found["--data-path"].required and found["--data_path"].declared.line == 13
    assert (found["--use_cache"].nargs, found["--no_use_cache"].nargs) == ("?", 0)
    assert (found["-s"].nargs, found["-s"].type) == ("+", "int")
    assert (found["--mode"].choices, found["--pace"].choices) == (("a", "b"), ("slow",))
    assert (found["--seed"].type, found["--seed"].releases) == ("float", None)
    assert found["--learning_rate"].releases.package == "transformers"
    assert "--total" not in found and found["--exact"].nargs == 1


def test_a_generated_option_is_declared_at_its_field(read, tmp_path):
    line = read(EXACT["dataclass fields"]).by_spelling["--no-use_cache"].declared.line
    assert "use_cache: bool" in (tmp_path / "main.py").read_text().splitlines()[line - 1]


def test_a_table_hands_its_parser_to_the_provider(read):
    view = read("""
        from megatron.training import pretrain
        def add(parser):
            parser.add_argument("--own")
        pretrain(1, 2, 3, 4, extra_args_provider=add)
    """)
    assert {"--own", "--num-layers"} <= names(view)


def test_a_long_preparation_does_not_hide_the_parser(read):
    work = "def prepare():\n    [0 for a in range(60) for b in range(60) for c in range(60)]"
    main = "import work\nwork.prepare()\n" + START + "parser.parse_args()"
    view = read({"main.py": main, "work.py": work})
    assert (names(view), view.gaps) == ({"--a"}, ())


def test_a_console_script_calls_its_function(read):
    assert names(read(LIBRARY, function="parse_args")) == {"--own"}


@pytest.mark.parametrize("library", ["hydra.main()", "click.command()"])
def test_another_library_gives_no_view(library, read):
    main = f"import hydra, click\n@{library}\ndef main():\n" + indent(START + KNOWN, "    ")
    assert read(main + "main()") is None


def test_programs_share_what_a_library_adds(tmp_path):
    options = "".join(f"    parser.add_argument('--n{number}')\n" for number in range(100))
    (tmp_path / "library.py").write_text(f"def add(parser):\n{options}    return parser\n")
    project, found = Project(), []
    for file in (tmp_path / "one.py", tmp_path / "two.py"):
        file.write_text(START + "import library\nlibrary.add(parser).parse_args()")
        found.append(read_interface(project, PythonProgram(file, (tmp_path,))).by_spelling["--n7"])
    assert found[0] is found[1]


ENDLESS = {
    "broken": "def (",
    "nested": "x = " + "[" * 5000 + "]" * 5000,
    "a long chain": "x = 1" + " + 1" * 2000,
    "huge": "x = 1\n" * 200_000,
    "recursion": "def f():\n    f(); f(); g()\ndef g():\n    g(); g(); f()\nf()",
    "loops": "".join(" " * depth + "for x in range(60):\n" for depth in range(9))
    + " " * 9
    + "pass",
    "a doubling list": "x = [1]\nfor _ in range(60):\n    x = x + x\n    x.extend(x)",
    "a doubling text": "x = 'a'\nfor _ in range(60):\n    x = x.replace('a', x + x)",
    "padding": "'%999999999999d' % 1, '{:999999999999}'.format(1), 9**9**9, 'a' * 10**12",
    "a list in itself": "x = []\nx.append(x)\nstr(x), x == x, x in x, unknown(x)",
    "a cycle of imports": "from main import A, b\nclass A(A): pass\nA().c(b)",
    "stars": "from main import *\nfrom other import *\nmissing()",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_odd_source_gives_no_complete_view(name, read):
    main = START + "import other\nother.add(parser)\nparser.parse_args()"
    assert read({"main.py": ENDLESS[name], "other.py": "from main import *"}) is None
    view = read({"main.py": main, "other.py": "parser = 0\n" + ENDLESS[name]})
    assert view is None or view.gaps
