"""The system in the sandbox: real text tools, recorders for other programs, and a run on it."""

import marshal
import os
import random
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from transpile.model.index.shebang import read_shebang
from transpile.verify import sandbox
from transpile.verify.recording import Run, read_run, survey
from transpile.verify.results import Scenario
from transpile.verify.sandbox import HOME

RECORDER = f"{HOME}/kit/record"
_REAL = """[ awk base64 basename bc cat cksum cmp column comm cut diff dirname echo expr false
    fold gawk getopt grep head id join ln ls md5sum mkdir mkfifo nl nproc od paste printf pwd
    readlink realpath rev sed seq sha1sum sha256sum sort split tac tail tee test touch tr true
    uniq wc whoami xargs yes""".split()
_WRAPPED = {
    **dict.fromkeys("date shuf mktemp sleep hostname uname which egrep fgrep".split(), "pinned"),
    **dict.fromkeys(("env", "printenv"), "environment"),
    **dict.fromkeys(("bash", "sh"), "shell"),
    **dict.fromkeys("nice nohup setsid stdbuf timeout".split(), "wrapper"),
    **dict.fromkeys("chmod cp find mv rm rmdir".split(), "files"),
}
_LOADERS = ("module", "ml", "conda", "mamba", "micromamba", "spack")
# What they load leaves a mark in the environment, so that a later launch shows it.
_LOADER = """() { case "$FUNCNAME $*" in
*" shell"*hook*) ;;
ml* | module* | *activate* | "spack "*load*)
    export VERIFY_LOADED="${VERIFY_LOADED-}[$FUNCNAME $*]";;
*) /.verify/kit/programs/$FUNCNAME "$@";;
esac
}"""
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "HOME": "/home/user",
    "USER": "user",
    "LANG": "C.UTF-8",
    **{f"BASH_FUNC_{name}%%": _LOADER for name in _LOADERS},
}
_SHEBANG_OPTION = re.compile(r"-[aefhlux]+|--login")
_LONG_AGO = 1_700_000_000  # the age of the files that we put there, unlike those that a run writes
_PROBE = b"import datetime, decimal, resource, signal, subprocess"  # these load shared libraries
_FILE_SIZE_LIMIT = 16384  # blocks of 512 bytes

# As process 1 it cannot be killed from inside. It gives background jobs two seconds to end.
_ENTRY = """ulimit -f {file_size}; umask 022; cd {folder}
(
    read -r pid _ < /proc/self/stat
    echo "$pid" > /.verify/trace/script
    exec /.verify/real/env -i {command}
)
echo $? > /.verify/trace/status
turns=0
while kill -0 -1 2> /dev/null && [ $((turns += 1)) -lt 200 ]; do /.verify/real/sleep 0.01; done
"""
_TRACING = r""". /.verify/kit/prelude
exec 250>> /.verify/trace/commands
BASH_XTRACEFD=250 PS4=$'+\036${BASH_SOURCE-}\037$LINENO\037${PWD-}\037'
"""
_PINNED_PRINTF = r"""printf() {
    [[ $* == *'%('*')T'* ]] || { builtin printf "$@"; return; }
    [[ ${!#} == -1 ]] && set -- "${@:1:$#-1}"
    [[ ${!#} == *')T'* ]] && set -- "$@" "$EPOCHSECONDS"
    builtin printf "$@"
}
"""


@dataclass(frozen=True)
class ScriptFile:
    """A shell script or a Python launcher, and its place inside."""

    path: str
    content: bytes
    arguments: tuple[str, ...] = ()  # ahead of a scenario's, to choose a folded launcher's recipe

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def is_python(self) -> bool:
        return self.name.endswith(".py") or bool(re.match(rb"#!.*python", self.content))

    @property
    def directives(self) -> tuple[str, ...]:
        """The scheduler's lines ahead of the first command."""
        lines = self.content.decode("utf-8-sig", errors="replace").splitlines()
        head = takewhile(lambda line: line.lstrip()[:1] in ("", "#"), lines)
        return tuple(line.rstrip() for line in head if line.startswith(("#SBATCH", "#PBS")))

    @cached_property
    def compiled(self) -> bytes:
        """Compiled once for all runs. Code with an error is left to fail inside."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return marshal.dumps(compile(self.content, self.path, "exec", dont_inherit=True))
        except (SyntaxError, ValueError, RecursionError):
            return marshal.dumps(self.content)


# By absolute path: a file's bytes, the target of a link, or None for a folder.
Files = dict[str, bytes | str | None]


def is_provided(name: str) -> bool:
    """Is this command there without a stand-in?"""
    return name in _WRAPPED or name in _LOADERS or name in _REAL


class StubbedSystem:
    def __init__(self, kit: Path) -> None:
        self._extra = {f"{HOME}/{name}": str(kit / name) for name in ("kit", "real")}
        self._extra["/dev/urandom"] = self._extra["/dev/random"] = str(kit / "kit/random")
        self._base: Files = {
            **dict.fromkeys(("/tmp", "/home/user", "/usr/local/bin", f"{HOME}/trace")),
            f"{HOME}/trace/order": b"",
            "/bin": "usr/bin",
            "/etc/profile": b"export VERIFY_LOGIN=1\n",
            "/etc/passwd": f"user:x:{os.getuid()}:{os.getgid()}::/home/user:/bin/bash\n".encode(),
            **{f"/usr/bin/{name}": f"{HOME}/kit/{script}" for name, script in _WRAPPED.items()},
            **{f"/usr/bin/{name}": RECORDER for name in _LOADERS},
        }
        for place, path in sandbox.mounts().items():
            self._base[place] = None if os.path.isdir(path) else b""
        (kit / "real").mkdir()
        (kit / "kit/programs").mkdir(parents=True)
        for name in {*_REAL, *_WRAPPED, "dash", "pkill", "killall"}:
            if tool := sandbox.find_tool(name):
                (kit / "real" / name).symlink_to(sandbox.inside(tool))
            if name in _REAL or (not tool and _WRAPPED.get(name) in ("wrapper", "files")):
                self._base[f"/usr/bin/{name}"] = f"{HOME}/real/{name}" if tool else RECORDER
        for name in ("bash", "sh", *_LOADERS):
            (kit / "kit/programs" / name).symlink_to(RECORDER)
        own: Files = {"/nul": b"\0", "/random": random.Random(0).randbytes(1 << 16)}
        for source in Path(__file__).with_name("inside").iterdir():
            if source.is_file():
                own[f"/{source.name}"] = source.read_bytes()
        _write(str(kit / "kit"), own)

    def run(self, program: ScriptFile, scenario: Scenario, files: Files, patience: int = 1) -> Run:
        """`patience` multiplies the time limit."""
        folder, path = os.path.dirname(program.path), f"./{program.name}"
        if scenario.from_parent and folder != "/":
            folder, path = os.path.dirname(folder), f"{os.path.basename(folder)}/{program.name}"
        environment = {**ENVIRONMENT, **scenario.env, "PWD": folder}
        own = _starting_files(program, path, scenario, environment)
        with sandbox.scratch() as root:
            _write(str(root), {**self._base, **files, program.path: program.content, **own})
            before = survey(str(root))
            command = [f"{HOME}/real/dash", f"{HOME}/entry"]
            stop = root / HOME[1:] / "trace/endless"
            outcome = sandbox.execute(root, command, self._extra, stop, patience)
            return read_run(str(root), outcome, before, environment)

    def python_fault(self) -> str:
        """Why Python cannot start a launcher here, or "" if it can."""
        run = self.run(ScriptFile("/tmp/probe.py", _PROBE), Scenario("a probe"), {})
        if run.status == 0:
            return ""
        lines = run.stderr.replace(f"{HOME}/host", "").strip().splitlines()
        cause = next((line for line in lines if line.startswith("Fatal")), "".join(lines[-1:]))
        return (
            f"{sys.executable} does not start in the sandbox, which has no LD_LIBRARY_PATH and only"
            f" the system's libraries: {cause or 'it ends with no message'}"
        )


@contextmanager
def stubbed_system() -> Iterator[StubbedSystem]:
    sandbox.require()
    with sandbox.scratch() as kit:
        yield StubbedSystem(kit)


def _starting_files(
    program: ScriptFile, path: str, scenario: Scenario, environment: Mapping[str, str]
) -> Files:
    words = [f"{name}={value}" for name, value in environment.items()]
    files: Files = {}
    if program.is_python:
        words += [sandbox.python(), "-ISB", f"{HOME}/kit/start.py"]
        files[f"{HOME}/code"] = program.compiled
    else:
        words += [f"BASH_ENV={HOME}/tracing", f"{HOME}/real/bash"]
        if shebang := read_shebang(os.fsdecode(program.content)):
            words += filter(_SHEBANG_OPTION.fullmatch, shebang.arguments[:1])
        # Both additions are harmless where they are not needed, so a rough search will do.
        tracing = _TRACING + _PINNED_PRINTF * (b")T" in program.content)
        if re.search(rb"set \+\w*[xo]", program.content):
            tracing += "trap 'set -x' DEBUG\n"
        files[f"{HOME}/tracing"] = f"{tracing}set -x\n".encode()
    entry = _ENTRY.format(
        file_size=_FILE_SIZE_LIMIT,
        folder=shlex.quote(environment["PWD"]),
        command=shlex.join([*words, path, *program.arguments, *scenario.args]),
    )
    settings = {
        "_status": scenario.status,
        "_output": scenario.output,
        "_slow": "1" * scenario.slow,
        "_target": scenario.target.start if scenario.target else "",
        "_occurrence": scenario.target.occurrence if scenario.target else "",
        "_signal": scenario.signal,
    }
    files[f"{HOME}/entry"] = os.fsencode(entry)
    files[f"{HOME}/settings"] = _assignments(settings)
    files[f"{HOME}/sourced"] = _assignments(scenario.sourced)
    return files


def _assignments(values: Mapping[str, object]) -> bytes:
    return os.fsencode("".join(f"{name}={shlex.quote(str(v))}\n" for name, v in values.items()))


def _write(root: str, files: Files) -> None:
    """Links come last, and only into real folders: followed here, they would lead to the host."""
    folders = {root}

    def make_folder(path: str) -> None:
        if path not in folders:
            make_folder(os.path.dirname(path))
            with suppress(FileExistsError):
                os.mkdir(path)
            if os.path.islink(path):
                raise NotADirectoryError(path)
            folders.add(path)

    for path, content in sorted(files.items(), key=lambda item: isinstance(item[1], str)):
        path = os.path.normpath("/" + path.lstrip("/"))
        target = root + ("/usr" + path if path.startswith("/bin/") else path).rstrip("/")
        with suppress(OSError, ValueError):  # a script may use one path as a file and as a folder
            make_folder(target if content is None else os.path.dirname(target))
            if isinstance(content, str):
                os.symlink(content, target)
            elif content is not None:
                with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755), "wb") as f:
                    f.write(content)
                os.utime(target, (_LONG_AGO, _LONG_AGO))
