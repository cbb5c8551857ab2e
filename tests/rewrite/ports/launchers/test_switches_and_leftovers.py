"""A script's own switch for its launcher, and what a port to torchrun leaves behind."""

import pytest

from transpile.diagnostics import ScriptError

DRIVER = """MODE={}
if [ "$MODE" = mpirun ]; then TASKS=4; else TASKS=1; fi
mpirun -np $TASKS bash worker.sh $MODE
"""
WORKER = """mode=$1
case $mode in
mpirun) python t.py --rank $OMPI_COMM_WORLD_RANK --local-rank $OMPI_COMM_WORLD_LOCAL_RANK ;;
torchrun) torchrun --nproc_per_node 4 t.py ;;
esac
"""
EITHER = """case $HOW in
slurm) srun -N1 -n2 python t.py ;;
pytorch) torchrun --nproc_per_node 2 t.py ;;
esac
"""
HEADER = "#SBATCH --nodes=2\n"
NODES = "torchrun --nnodes 2 --nproc_per_node 2 --rdzv_backend c10d --rdzv_endpoint a t.py\n"


@pytest.fixture(autouse=True)
def neighbours(tmp_path):
    (tmp_path / "worker.sh").write_text(WORKER)
    (tmp_path / "t.py").write_text("import torch\ntorch.distributed.init_process_group('gloo')\n")


@pytest.mark.parametrize("form", ["{}", "'{}'", '"${{MODE:-{}}}"', "${{1:-{}}}"])
def test_only_the_switch_changes(port, form):
    ported = port(DRIVER.format(form.format("mpirun")), "torchrun", ["worker.sh"])
    assert (ported.text, ported.todo) == (DRIVER.format(form.format("torchrun")), "")
    assert not ported.start


def test_a_switch_is_set_to_the_name_that_the_script_uses(port):
    assert port(f"HOW=slurm\n{EITHER}", "torchrun").text == f"HOW=pytorch\n{EITHER}"
    assert port(f"HOW=pytorch\n{EITHER}", "srun").text == f"HOW=slurm\n{EITHER}"


@pytest.mark.parametrize(("text", "says"), [(WORKER, "mode is torchrun"), (EITHER, "HOW is pyt")])
def test_a_switch_that_the_caller_sets_is_named(port, text, says):
    ported = port(text, "torchrun")
    assert ported.text == text and says in ported.notes


def test_options_that_the_other_branch_lacks_are_marked(port, tmp_path):
    (tmp_path / "worker.sh").write_text(WORKER.replace("t.py --rank", "t.py --timeout=60 --rank"))
    ported = port(DRIVER.format("mpirun"), "torchrun", ["worker.sh"])
    assert "In worker.sh, the branch for torchrun does not pass --timeout:" in ported.todo


def test_a_switch_that_would_multiply_the_ranks_is_not_set(port):
    with pytest.raises(ScriptError, match="ranks on some branches"):
        text = DRIVER.format("${1:-mpirun}").replace("TASKS=1", "TASKS=4")
        port(text, "torchrun", ["worker.sh"])


def test_a_word_that_only_sounds_like_a_launcher_is_no_switch(port):
    text = "P=none\n[ $P = torch ] && echo profiling\nmpirun -np 2 python t.py\n"
    assert port(text, "torchrun").text.endswith("torchrun --standalone --nproc_per_node 2 t.py\n")


def test_a_worker_that_keeps_its_switch_still_gets_its_variables(port):
    ported = port("mpirun -np 4 bash worker.sh mpirun\n", "torchrun", ["worker.sh"])
    assert "OMPI_COMM_WORLD_RANK=$RANK" in ported.text


def test_what_only_asked_for_machines_goes_with_its_variables(port):
    text = (
        "QUEUE=${QUEUE:-gpu}\nCORES=4  # for each\nexport KEPT=1\nSRUN_ARGS=${SRUN_ARGS:-}\n"
        "srun -p $QUEUE -c $CORES --qos $KEPT -N1 -n2 $SRUN_ARGS python t.py\n"
    )
    ported = port(text, "torchrun")
    code = [line for line in ported.text.splitlines() if not line.startswith("#")]
    assert code == ["export KEPT=1", "torchrun --standalone --nproc_per_node 2 t.py"]
    assert not ported.todo


@pytest.mark.parametrize(
    ("setting", "use"),
    [('RUN="srun -l"', "$RUN"), ("RUN=(srun -l)", '"${RUN[@]}"'), ("RUN=(-l)", 'srun "${RUN[@]}"')],
)
def test_no_emptied_variable_stands_for_the_command(port, setting, use):
    text = port(f"{HEADER}set -e\n{setting}\n{use} {NODES}", "torchrun").text
    assert "RUN" not in text and text.endswith(f"\n{NODES}")


def test_a_comment_goes_only_with_the_whole_of_its_paragraph(port):
    alone = f'{HEADER}\n# for srun\nA="-l"\n\nsrun $A {NODES}'
    assert "# for srun" not in port(alone, "torchrun").text
    shared = alone.replace('"-l"\n', '"-l"\nB=1\n')
    assert '# for srun\nA=""\nB=1' in port(shared, "torchrun").text


def test_the_job_id_becomes_an_input(port):
    ported = port(f"{HEADER}OUT=out/$SLURM_JOBID\nsrun {NODES[:-1]} --out $OUT\n", "torchrun")
    assert "OUT=out/${JOB_ID:?}" in ported.text and "JOB_ID=VALUE" in ported.start
    assert not ported.todo
    asking = port(f'{HEADER}[ -n "$SLURM_JOB_ID" ] && echo yes\nsrun {NODES}', "torchrun")
    assert "supply SLURM_JOB_ID" in asking.todo


def test_each_shared_effect_is_marked_where_it_stands(port):
    lines = port(f"{HEADER}rm -rf out\necho start\nsrun {NODES}", "torchrun").text.splitlines()
    assert "Every node now runs this rm" in lines[lines.index("rm -rf out") - 1]


@pytest.mark.parametrize("chore", ["mkdir -p /scratch", "python -c 'import torch'"])
def test_a_chore_for_each_node_needs_no_launcher(port, chore):
    ported = port(f"{HEADER}srun {chore}\nsrun {NODES}", "torchrun")
    assert ported.text.endswith(f"\n{chore}\n{NODES}") and not ported.todo
    assert "not with sbatch" in ported.text


CONTAINER = """if [ -n "$IMAGE" ]; then
  BOX=(--container-image $IMAGE)
fi
srun "${BOX[@]}" """


@pytest.mark.parametrize("setting", ["", "IMAGE=\n"])
def test_a_container_that_is_off_does_not_refuse_the_script(port, setting):
    ported = port(f"{HEADER}{setting}{CONTAINER}{NODES}", "torchrun")
    assert "\nsrun" not in ported.text and "this branch" in ported.text.lower()


@pytest.mark.parametrize("setting", ["IMAGE=a.sqsh\n", "IMAGE=${IMAGE:-a.sqsh}\n"])
def test_a_container_that_is_on_needs_its_starter(port, setting):
    text = f"{HEADER}{setting}{CONTAINER}{NODES}"
    with pytest.raises(ScriptError, match="--container-image .* --keep-starter"):
        port(text, "torchrun")
    assert port(text, "torchrun", keep_starter=True).text == text


def test_a_program_with_a_launcher_of_its_own_is_refused(port):
    text = "NPROC_PER_NODE=4 llamafactory-cli train a.yaml\n"
    with pytest.raises(ScriptError, match="starts its ranks itself"):
        port(text, "srun")
    assert port(text, "torchrun").text == text


@pytest.mark.parametrize(
    ("mask", "devices"), [("CUDA", "--gpus-per-node=2"), ("ASCEND_RT", "--gres=npu:2")]
)
def test_the_start_command_asks_for_the_scripts_devices(port, mask, devices):
    text = f"{mask}_VISIBLE_DEVICES=0,1 torchrun --nproc_per_node 2 t.py\n"
    assert f"--ntasks-per-node=2 {devices} --wrap" in port(text, "srun").start


@pytest.mark.parametrize("launcher", ["deepspeed", "python -m torch.distributed.launch"])
def test_a_branch_without_a_launcher_gets_no_placeholder(port, launcher):
    text = f'if [ "$1" = 1 ]; then RUN=python; else RUN="{launcher}"; fi\n$RUN other.py\n'
    ported = port(text, "torchrun")
    assert ported.text.endswith("$RUN other.py\n") and "make it read LOCAL_RANK" in ported.todo
