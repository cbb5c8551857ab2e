"""The pictures of nodes and ranks, and the lists of scripts, as a browser shows them."""

import pytest

HEADER = "#!/bin/bash\n#SBATCH --nodes=2\n#SBATCH --ntasks-per-node=4\n"


@pytest.fixture
def pictured(project, browser, show):
    def titles(text):
        project.write(job=text, other="python other.py\n")
        show(".", "-o", "out")
        browser.open("job.sh")
        return [one.partition(" line ")[0] for one in browser.texts(".picture")]

    return titles


def test_plain_python_in_a_batch_script_is_one_process(browser, pictured):
    assert pictured(
        HEADER + "python prepare.py\n$SRUN python maybe.py\nsrun python train.py\n"
    ) == [
        "prepare.py 1 process, on the first node",
        "srun → train.py 2 nodes × 4 processes = 8 ranks",
    ]
    ranks = browser.each(".picture", "(one) => one.querySelectorAll('.rank').length")
    assert ranks == [1, 8]


def test_counts_that_are_no_numbers(pictured):
    text = """\
NODES=
GPUS=$(nvidia-smi -L | wc -l)
TOTAL=$(($1 * 4))
torchrun --nnodes=$NODES --nproc_per_node 8 empty.py
torchrun --nproc_per_node $GPUS counted.py
mpiexec -n $TOTAL --ppn 4 ./run_$(($1 / 8))_nodes
"""
    assert pictured(text) == [
        "torchrun → empty.py 8 processes per node, the node count is empty",
        "torchrun → counted.py 1 node × $GPUS processes",
        "mpich → ./run_$(($1 / 8))_nodes $TOTAL ranks, 4 processes per node",
    ]


def test_a_size_has_only_its_own_condition(pictured):
    others = "".join(f'[ "$V{n}" = y ] && export E{n}=1\n' for n in range(8))
    text = f'N=2; [ "$1" = big ] && N=8\n{others}torchrun --nproc_per_node $N t.py\n'
    assert sorted(pictured(text)) == [
        'torchrun → t.py 1 node × 2 processes = 2 ranks unless $1 is "big"',
        'torchrun → t.py 1 node × 8 processes = 8 ranks if $1 is "big"',
    ]


def test_sources_and_starts_lists_scripts_and_no_messages(project, browser, show):
    project.write(
        main="""\
source $LIB/log.sh
log_info "Now running scripts/prepare.sh"
logger done.sh
aws s3 cp upload.sh s3://bucket
useradd --shell /bin/bash someone
aprun -n 4 ./wrapped.sh
ssh node "cd /work && bash scripts/remote.sh"
bash ./job.sh
""",
        job="python train.py\n",
    )
    show(".", "-o", "out")
    browser.click("[data-tab]", "Sources and starts")
    listed = " ".join(browser.texts("#ties"))
    for name in (
        "$LIB/log.sh (path known only at run time)",
        "./wrapped.sh (not found)",
        "starts → scripts/remote.sh",
        "starts → job.sh",
    ):
        assert name in listed
    assert not [one for one in ("prepare", "done", "upload", "someone", "cd /") if one in listed]
