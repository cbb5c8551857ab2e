"""`accelerate launch` as in accelerate 1.16, for a user who has no default configuration."""

import json
import os
import re
from typing import Any

from .cluster import (
    DEVICES,
    Caller,
    LauncherCall,
    RankTask,
    Rejected,
    StrictParser,
    Unknown,
    mask_name,
)
from .torchrun import torchrun

_NUMBERS = """num_processes num_machines machine_rank main_process_port
    num_cpu_threads_per_process""".split()
_TEXTS = """config_file mixed_precision gpu_ids main_process_ip dynamo_backend dynamo_mode
    main_training_function""".split()
_SWITCHES = """multi_gpu same_network module no_python quiet debug enable_cpu_affinity downcast_bf16
    dynamo_use_fullgraph dynamo_use_dynamic dynamo_use_regional_compilation""".split()
_OF_TORCHRUN = "tee log_dir role rdzv_backend rdzv_conf max_restarts monitor_interval".split()
_LETTERS = {"module": ["-m"], "quiet": ["-q"], "tee": ["-t"]}
# What it tells a program of which nothing was asked. The program assumes the same without them.
_UNASKED = {
    "ACCELERATE_MIXED_PRECISION": "no",
    "ACCELERATE_DYNAMO_BACKEND": "NO",
    "ACCELERATE_DYNAMO_MODE": "default",
    "ACCELERATE_DYNAMO_USE_FULLGRAPH": "False",
    "ACCELERATE_DYNAMO_USE_REGIONAL_COMPILATION": "False",
    "OMP_NUM_THREADS": "1",
}

Options = dict[str, Any]


def launch(caller: Caller, words: list[str], python: str) -> int:
    options = _parse(words)
    if options.get("multi_gpu") and options.get("num_processes", 2) < 2:
        raise Rejected("--multi_gpu needs at least 2 processes")
    if "config_file" in options:
        options = _with_config(options, _read_config(options["config_file"]))
    else:
        visible = caller.environment.get(mask_name(caller.environment))
        devices = DEVICES if visible is None else len(visible.split(","))
        options.setdefault("num_processes", devices)
        options.setdefault("multi_gpu", min(options["num_processes"], devices) > 1)
    variables = _variables(options, caller)
    given = {name: text for name, text in variables.items() if _UNASKED.get(name) == text}
    caller = caller._replace(environment=caller.environment | variables)
    program = [options["program"], *options["arguments"]]
    if options["multi_gpu"]:
        return torchrun(caller, [*_torchrun_options(options), "--", *program], python, given=given)
    if options.get("num_machines", 1) > 1:
        raise Unknown("several machines with one process each are not simulated")
    task = RankTask(0, 0, caller.host, given | {"ACCELERATE_USE_CPU": "False"})
    entry = caller.log(
        LauncherCall("accelerate", program=program[0], size=1, hosts=[caller.host], tasks=[task])
    )
    interpreter = [] if options.get("no_python") else [python, *["-m"] * ("module" in options)]
    return caller.start(entry, task, [*interpreter, *program], caller.environment)


def _parse(words: list[str]) -> Options:
    """Those that are given. The options of plug-ins such as FSDP are not known here."""
    parser = StrictParser(add_help=False, allow_abbrev=False)
    for name in (*_NUMBERS, *_TEXTS, *_SWITCHES, *_OF_TORCHRUN):
        flags = [*_LETTERS.get(name, ()), *{f"--{name}", f"--{name.replace('_', '-')}"}]
        if name in _SWITCHES:
            parser.add_argument(*flags, dest=name, action="store_true", default=None)
        else:
            parser.add_argument(*flags, dest=name, type=int if name in _NUMBERS else str)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs="...")
    return {name: one for name, one in vars(parser.parse_args(words)).items() if one is not None}


def _read_config(path: str) -> Options:
    """Keys of sections count as the others do. Of YAML, only `key: value` lines are read."""
    if not os.path.isfile(path):
        raise Unknown(f"the configuration {path} is not there")
    with open(path, errors="replace") as file:
        text = file.read()
    if path.endswith(".json"):
        try:
            top = json.loads(text)
            sections = [one for one in top.values() if isinstance(one, dict)]
        except (ValueError, AttributeError):
            raise Rejected(f"{path} holds no JSON object") from None
        return {key: value for section in (top, *sections) for key, value in section.items()}
    config: Options = {}
    for line in text.splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if found := re.fullmatch(r"""(\w+):\s*(["']?)([^"'|>&*]*)\2""", line):
            words = {"true": True, "false": False, "null": None, "": None}
            config[found[1]] = found[3] if found[2] else words.get(found[3].lower(), found[3])
        elif line not in ("", "---"):
            raise Unknown(f"the line {line!r} of {path} is not simulated")
    return config


def _with_config(options: Options, config: Options) -> Options:
    kind = str(config.get("distributed_type"))
    on_devices = kind.startswith("MULTI_") and kind != "MULTI_CPU"
    if not (on_devices or kind == "NO" or options.get("multi_gpu")) or config.get("use_cpu"):
        raise Unknown(f"the distributed type {kind} is not simulated")
    stored = {name: one for name, one in config.items() if one not in (None, False)}
    for name in ("rdzv_backend", "same_network", "enable_cpu_affinity"):
        stored.pop(name, None)  # the option's default hides it
    try:
        stored |= {name: int(stored[name]) for name in _NUMBERS if name in stored}
    except ValueError as error:
        raise Rejected(f"in the configuration, {error}") from None
    options = {"multi_gpu": on_devices, **stored, **options}
    if options["multi_gpu"] and "num_processes" not in options:
        raise Rejected("the configuration needs --num_processes")
    return options


def _variables(options: Options, caller: Caller) -> dict[str, str]:
    precision = str(options.get("mixed_precision", "no"))
    if precision not in ("no", "fp16", "bf16"):
        raise (Unknown if precision == "fp8" else Rejected)(f"--mixed_precision is {precision}")
    threads = caller.environment.get("OMP_NUM_THREADS", "1")
    found = _UNASKED | {
        "ACCELERATE_MIXED_PRECISION": precision,
        "ACCELERATE_DYNAMO_BACKEND": options.get("dynamo_backend", "no").upper(),
        "OMP_NUM_THREADS": str(options.get("num_cpu_threads_per_process", threads)),
    }
    for name in ("mode", "use_fullgraph", "use_dynamic", "use_regional_compilation"):
        if f"dynamo_{name}" in options:
            found[f"ACCELERATE_DYNAMO_{name.upper()}"] = str(options[f"dynamo_{name}"])
    if options.get("debug"):
        found["ACCELERATE_DEBUG_MODE"] = "true"
    if options.get("enable_cpu_affinity"):
        found["ACCELERATE_CPU_AFFINITY"] = "1"
    if options.get("gpu_ids", "all") != "all":
        found[mask_name(caller.environment)] = str(options["gpu_ids"])
    return found


def _torchrun_options(options: Options) -> list[str]:
    nodes, port = options.get("num_machines", 1), options.get("main_process_port", 29500)
    passed = {name: options[name] for name in _OF_TORCHRUN if name in options}
    passed["nproc_per_node"] = options["num_processes"] // max(nodes, 1)
    if nodes > 1:
        if "machine_rank" not in options and "config_file" not in options:
            raise Rejected("several machines need --machine_rank")
        passed |= {"nnodes": nodes, "node_rank": options.get("machine_rank", 0)}
        address = options.get("main_process_ip")
        if options.get("same_network"):
            passed |= {"master_addr": address, "master_port": port}
        else:
            passed["rdzv_endpoint"] = f"{address}:{port}"
    elif port:  # 0 asks for a free one
        passed["master_port"] = port
    switches = [f"--{name}" for name in ("module", "no_python") if options.get(name)]
    return [*switches, *(f"--{name}={value}" for name, value in passed.items())]
