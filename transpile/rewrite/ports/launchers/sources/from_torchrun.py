"""torchrun to mpirun or srun, and torch.distributed.launch to torchrun."""

from transpile.model.ir.values import Text
from transpile.model.launch.options import Option
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import rank_variables, review_comments, start_commands
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.program import local_rank_argument, started_program
from transpile.rewrite.ports.launchers.rank_environment import RankSetting, value_place
from transpile.rewrite.ports.launchers.shell_counts import exactly
from transpile.rewrite.ports.launchers.source_words import split_outside_brackets
from transpile.rewrite.ports.launchers.targets import to_mpirun_srun

_FIRST_NODE = start_commands.first_node("SLURM_STEP_NODELIST")
# They serve torchrun's own rendezvous and supervision, or are spelled out in the new command.
_REPLACED = (
    "--", "--standalone", "--module", "--no-python", "--use-env", "--rdzv-backend", "--rdzv-id",
)  # fmt: skip
_HARMLESS = ("--rdzv-conf", "--monitor-interval", "--start-method", "--role", "--local-addr")
# Wrappers that do the same for the ranks, whichever launcher stands in between.
_TRANSPARENT = ("env", "nohup", "time", "timeout", "exec", "command", "setsid", "stdbuf")


def modernise(editor: CommandEditor) -> None:
    """`python -m torch.distributed.launch` becomes torchrun, in the same interpreter."""
    command = editor.command
    python = command.before[-1]
    plain = python.command[0].text in ("python", "python3") and editor.full_name is not editor.name
    if plain and all(one.name in ("-m", "-u") for one in python.options):
        editor.edits.append(Edit(editor.full_name.span, "torchrun"))
    else:
        module = editor.name.span
        editor.edits.append(Edit(module, module.text.replace(".launch", ".run")))
    for option in editor.options:
        if option.name == "--use-env":
            editor.edits.append(editor.written(option).removal())
    started_program.keep_local_rank(editor)
    editor.finish("torchrun replaces the deprecated torch.distributed.launch")


def port(editor: CommandEditor) -> None:
    plan = editor.plan
    _check(editor)
    nodes = editor.count_of("nodes") or exactly(1)
    each = editor.count_of("processes_per_node") or exactly(1)
    if editor.layer.option("--standalone"):
        nodes = exactly(1)
    address, number = _rendezvous(editor)
    setup = rank_variables.torchrun_exports(plan)
    settings = [RankSetting("MASTER_PORT", number)]
    if plan.target == "srun" and nodes.text != "1":
        setup.append(f"export MASTER_ADDR={_FIRST_NODE}")  # Slurm chooses the nodes
    else:
        settings.insert(0, RankSetting("MASTER_ADDR", address))
    if each.number != 1:  # torchrun leaves the threads of a lone rank alone
        unless_alone = "" if each.number else "test $LOCAL_WORLD_SIZE = 1 || "
        setup.append(f"{unless_alone}export OMP_NUM_THREADS=${{OMP_NUM_THREADS:-1}}")
    if started_program.keep_local_rank(editor) or local_rank_argument.is_passed(editor):
        setup.append(local_rank_argument.FILL_IN)
    shim = editor.shim(setup)
    to_mpirun_srun.replace(editor, to_mpirun_srun.RankRequest(nodes, each, nodes * each, settings))

    python = "python -u -m" if editor.layer.option("--module") else "python -u"
    if editor.by_module:
        python = python.replace("python", editor.full_name.words[0].text, 1)
    elif "/" in (written := editor.full_name.span.text):
        python = written.replace("/torchrun", "/python") + python.removeprefix("python")
    words = shim + ("" if editor.layer.option("--no-python") else f" {python}")
    editor.put_before_program(words)
    review_comments.report_dropped(editor, _REPLACED, _HARMLESS)
    review_comments.check_input_of_loop(editor)
    if nodes.number != 1:
        review_comments.now_runs_once(editor)
        backend = editor.layer.option("--rdzv-backend")
        if plan.target == "mpirun" and backend and backend.text != "static":
            text = f"The ranks now meet at rank 0, so {address} must be the first host."
            editor.comment("topology", text)
        review_comments.ask_for_inputs(editor, "nodes", "NODES")
        if plan.target == "mpirun":
            review_comments.ask_for_inputs(editor, "master_address", "FIRST_HOST")
            review_comments.ask_for_inputs(editor, "master_port", "PORT")
    if plan.start:
        review_comments.ask_for_inputs(editor, "processes_per_node", "PER_NODE")
    for layer in editor.command.before:
        if layer.spec.role == "wrapper" and layer.spec.id not in _TRANSPARENT:
            text = f"{layer.spec.id} now wraps {plan.target}, which may not be the ranks' parent."
            editor.comment("cadence", text)
    editor.finish(f"{plan.target} starts each rank, with the variables that torchrun set")


def _check(editor: CommandEditor) -> None:
    if editor.by_module and editor.full_name is editor.name:
        raise refusal(editor.span, "python and its -m option are written apart; join them")
    for name in editor.command.call.environment:
        if name.startswith("PET_") or name == "PYTHON_EXEC":
            raise refusal(editor.span, f"torchrun takes a setting from ${name}; use an option")
    if option := editor.layer.option("--run-path", "--virtual-local-rank"):
        raise refusal(editor.span, f"{editor.plan.target} has nothing like {option.spelling}")
    for word in editor.command.started:
        text = "".join(piece.text for piece in word.value if isinstance(piece, Text))
        if "$local_rank" in text:
            raise refusal(editor.span, "only torchrun fills in $local_rank in an argument")


def _rendezvous(editor: CommandEditor) -> tuple[str, str]:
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
    if unstated and editor.command.call.context.background:
        text = "Jobs that run side by side each need a MASTER_PORT of their own."
        editor.comment("topology", text)
    elif unstated:
        editor.note("the ranks meet on port 29500; set MASTER_PORT where jobs share a host")
    return address, "${MASTER_PORT:-29500}" if unstated else number


def _split_endpoint(editor: CommandEditor, endpoint: Option) -> tuple[str, str]:
    text = editor.value(endpoint, value_place(editor))
    *host, port = split_outside_brackets(text, ":")
    if host:
        return ":".join(host), port
    if editor.command.topology.master_port is None and endpoint.text:
        return text, "29400"
    if not text.replace("$", "").strip("{}").isidentifier():
        raise refusal(editor.span, f"{endpoint.spelling} does not show its host and its port")
    name = text.strip("${}")
    if editor.command.topology.master_port is None:
        editor.comment("topology", f"${name} is taken to be HOST:PORT.")
    return f"${{{name}%:*}}", f"${{{name}##*:}}"
