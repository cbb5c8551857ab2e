"""torchrun to mpirun or srun, and torch.distributed.launch to torchrun."""

from __future__ import annotations

from transpile.model.launch.options import Option
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import checks, fan_out, rank_variables
from transpile.rewrite.ports.launchers.draft import Editor, exactly
from transpile.rewrite.ports.launchers.environment import Variable, value_place
from transpile.rewrite.ports.launchers.written import refusal, split_outside_brackets

_FIRST_NODE = '$(scontrol show hostnames "$SLURM_STEP_NODELIST" | head -n 1)'
# They serve torchrun's own rendezvous and supervision, or are spelled out in the new command.
_SPENT = (
    "--", "--standalone", "--module", "--no-python", "--use-env", "--rdzv-backend", "--rdzv-id",
)  # fmt: skip
_HARMLESS = ("--rdzv-conf", "--monitor-interval", "--start-method", "--role", "--local-addr")


_TRANSPARENT = ("env", "nohup", "time", "timeout", "exec", "command", "setsid", "stdbuf")


def modernise(editor: Editor) -> None:
    """`python -m torch.distributed.launch` becomes torchrun, in the same interpreter."""
    site = editor.site
    python = site.before[-1]
    plain = python.command[0].text in ("python", "python3") and editor.command is not editor.name
    if plain and all(one.name in ("-m", "-u") for one in python.options):
        editor.edits.append(Edit(editor.command.span, "torchrun"))
    else:
        module = editor.name.span
        editor.edits.append(Edit(module, module.text.replace(".launch", ".run")))
    for option in editor.options:
        if option.name == "--use-env":
            editor.edits.append(editor.written(option).removal())
    _check_local_rank(editor)
    editor.finish("torchrun replaces the deprecated torch.distributed.launch")


def _check_local_rank(editor: Editor) -> None:
    if editor.layer.spec.id != "torchrun" and not editor.layer.option("--use-env"):
        text = "The program no longer gets --local-rank: make sure that it reads $LOCAL_RANK."
        editor.draft.mark(editor.span, "program", text)


def port(editor: Editor) -> None:
    draft = editor.draft
    _check(editor)
    nodes = editor.amount("nodes") or exactly(1)
    each = editor.amount("processes_per_node") or exactly(1)
    if editor.layer.option("--standalone"):
        nodes = exactly(1)
    address, number = _meeting_place(editor)
    setup = rank_variables.torchrun_exports(draft)
    settings = [Variable("MASTER_PORT", number)]
    if draft.target == "srun" and nodes.text != "1":
        setup.append(f"export MASTER_ADDR={_FIRST_NODE}")  # Slurm chooses the nodes
    else:
        settings.insert(0, Variable("MASTER_ADDR", address))
    if each.number != 1:  # torchrun leaves the threads of a lone rank alone
        unless_alone = "" if each.number else "test $LOCAL_WORLD_SIZE = 1 || "
        setup.append(f"{unless_alone}export OMP_NUM_THREADS=${{OMP_NUM_THREADS:-1}}")
    shim = editor.shim(setup)
    fan_out.replace(editor, fan_out.Request(nodes, each, nodes * each, settings))

    python = "python -u -m" if editor.layer.option("--module") else "python -u"
    if editor.by_module:
        python = python.replace("python", editor.command.words[0].text, 1)
    elif "/" in (written := editor.command.span.text):
        python = written.replace("/torchrun", "/python") + python.removeprefix("python")
    words = shim + ("" if editor.layer.option("--no-python") else f" {python}")
    editor.put_before_program(words)
    checks.report_dropped(editor, _SPENT, _HARMLESS)
    _check_local_rank(editor)
    checks.check_input_of_loop(editor)
    if nodes.number != 1:
        checks.now_runs_once(editor)
        backend = editor.layer.option("--rdzv-backend")
        if draft.target == "mpirun" and backend and backend.text != "static":
            text = f"The ranks now meet at rank 0, so {address} must be the first host."
            draft.mark(editor.span, "topology", text)
        checks.ask_for_inputs(editor, "nodes", "NODES")
        if draft.target == "mpirun":
            checks.ask_for_inputs(editor, "master_address", "FIRST_HOST")
            checks.ask_for_inputs(editor, "master_port", "PORT")
    if draft.start:
        checks.ask_for_inputs(editor, "processes_per_node", "PER_NODE")
    for layer in editor.site.before:
        if layer.spec.role == "wrapper" and layer.spec.id not in _TRANSPARENT:
            text = f"{layer.spec.id} now wraps {draft.target}, which may not be the ranks' parent."
            draft.mark(editor.span, "cadence", text)
    editor.finish(f"{draft.target} starts each rank, with the variables that torchrun set")


def _check(editor: Editor) -> None:
    call = editor.site.call
    if editor.by_module and editor.command is editor.name:
        raise refusal(editor.span, "python and its -m option are written apart; join them")
    for name in (*call.exports, *call.prefix):
        if name.startswith("PET_") or name == "PYTHON_EXEC":
            raise refusal(editor.span, f"torchrun takes a setting from ${name}; use an option")
    if option := editor.layer.option("--run-path", "--virtual-local-rank"):
        raise refusal(editor.span, f"{editor.draft.target} has nothing like {option.spelling}")
    for word in editor.site.started:
        text = "".join(getattr(piece, "text", "") for piece in word.value)
        if "$local_rank" in text or "${local_rank}" in text:
            raise refusal(editor.span, "only torchrun fills in $local_rank in an argument")


def _meeting_place(editor: Editor) -> tuple[str, str]:
    def given(option: Option | None, default: str) -> str:
        return editor.value(option, value_place(editor)) if option else default

    address = given(editor.stated("master_address"), "127.0.0.1")
    number = given(editor.stated("master_port"), "29500")
    endpoint = editor.stated("endpoint")
    if editor.layer.option("--standalone"):
        address = "127.0.0.1"
    elif endpoint:
        address, number = _split_endpoint(editor, endpoint)
    unstated = number == "0" or not (endpoint or editor.stated("master_port"))
    if unstated and editor.site.call.context.background:
        text = "Jobs that run side by side each need a MASTER_PORT of their own."
        editor.draft.mark(editor.span, "topology", text)
    elif unstated:
        text = "the ranks meet on port 29500; set MASTER_PORT where jobs share a host"
        editor.draft.notes.append((editor.span, text))
    return address, "${MASTER_PORT:-29500}" if unstated else number


def _split_endpoint(editor: Editor, endpoint: Option) -> tuple[str, str]:
    text = editor.value(endpoint, value_place(editor))
    *host, port = split_outside_brackets(text, ":")
    if host:
        return ":".join(host), port
    if editor.site.topology.master_port is None and endpoint.text:
        return text, "29400"
    if not text.replace("$", "").strip("{}").isidentifier():
        raise refusal(editor.span, f"{endpoint.spelling} does not show its host and its port")
    name = text.strip("${}")
    if editor.site.topology.master_port is None:
        note = f"${name} is taken to be HOST:PORT."
        editor.draft.mark(editor.span, "topology", note)
    return f"${{{name}%:*}}", f"${{{name}##*:}}"
