import pytest

from transpile.packs import RuleError, load_rules


@pytest.mark.parametrize(
    "step",
    [
        "module load cuda/12.1",
        "ml *",
        "spack load gcc",
        "conda activate *",
        "source */etc/profile.d/conda.sh",
        ". .venv/bin/activate",
        "source activate base",
        "source /usr/local/Ascend/ascend-toolkit/set_env.sh",
        "source /opt/dtk-25.04/env.sh",
        "source /opt/intel/oneapi/setvars.sh --force",
        "source /usr/share/Modules/init/bash",
    ],
)
def test_environment_steps(step):
    assert load_rules().is_environment_step(step.split())


@pytest.mark.parametrize(
    "step", ["", "*", "source", "source *", "source ./env.sh", "source set_env.sh", "conda *"]
)
def test_other_steps(step):
    assert not load_rules().is_environment_step(step.split())


def test_known_variables():
    known = load_rules().is_known_variable
    assert all(map(known, ["PATH", "NCCL_DEBUG", "SLURM_JOB_ID", "PMI_RANK", "MLP_ROLE_INDEX"]))
    assert not any(map(known, ["DATA_PATH", "TP", "path", "MY_NCCL_DEBUG"]))


def names_of(specs):
    return {command[0] for spec in specs.values() for command in spec.commands}


def test_names():
    rules = load_rules()
    assert {"deepspeed", "torch"} <= rules.packages
    assert {"torchrun", "mpirun", "srun", "accelerate"} <= names_of(rules.launchers)
    assert {"numactl", "docker"} <= names_of(rules.wrappers)


@pytest.mark.parametrize(
    ("launcher", "spelling", "name"),
    [
        ("torchrun", "--nproc_per_node", "--nproc-per-node"),
        ("torchrun", "--nnode", "--nnodes"),
        ("torchrun", "--n", None),
        ("torchrun", "--use_env", None),
        ("torch.distributed.launch", "--use_env", "--use-env"),
        ("mpirun", "-mca", "--mca"),
        ("mpirun", "--np", "-np"),
        ("mpirun", "-N", "--npernode"),
        ("srun", "-N", "--nodes"),
        ("accelerate", "--num_proc", None),
    ],
)
def test_spellings(launcher, spelling, name):
    option = load_rules().launchers[launcher].option(spelling)
    assert (option and option.name) == name


def test_an_extra_pack_adds_and_replaces(tmp_path):
    (tmp_path / "site.toml").write_text(
        'format = 1\n[environment.site]\nvariables = ["SITE_*"]\n'
        '[wrapper.nohup]\ncommands = ["detach"]\n'
    )
    rules = load_rules([tmp_path])
    assert rules.is_known_variable("SITE_QUEUE")
    assert names_of(rules.wrappers) & {"detach", "nohup"} == {"detach"}
    assert not load_rules().is_known_variable("SITE_QUEUE")


GOOD = 'format = 1\n[launcher.x]\ncommands = ["x"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[launcher.x]", "format: must be 1"),
        ("format = ", "not valid TOML"),
        ("format = 1\nlauncher = 3", "launcher: must be a table"),
        ("format = 1\n[lancher.x]", "lancher: unknown key; did you mean launcher?"),
        ("format = 1\n[launcher.x]", "launcher.x.commands: is required"),
        (GOOD + 'switchs = ["-a"]', "launcher.x.switchs: unknown key; did you mean switches?"),
        (GOOD + 'values = "-n"', "launcher.x.values: must be a list"),
        (GOOD + 'values = ["n"]', "launcher.x.values: n does not begin with a dash"),
        (GOOD + 'values = ["-n", "-n"]', "launcher.x.values: -n is listed twice"),
        (GOOD + 'started = "often"', "launcher.x.started: must be one of job, node, rank"),
        (GOOD + 'topology.nodes = ["-n"]', "launcher.x.topology.nodes: -n is not listed"),
        (GOOD + 'variables.rnk = "R"', "launcher.x.variables.rnk: unknown key"),
        (GOOD + 'exclusive = ["-a -b"]', "launcher.x.exclusive: -a is not listed"),
        (GOOD + 'formats.odd.pattern = "("', "launcher.x.formats.odd.pattern: is not a regular"),
        (GOOD + 'like = "y"', "launcher.x.like: y is not an earlier launcher"),
    ],
)
def test_errors_name_file_and_key(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text)
    with pytest.raises(RuleError) as caught:
        load_rules([tmp_path])
    assert str(caught.value).startswith(f"{path}: error: {message}")


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(RuleError, match="no such folder"):
        load_rules([tmp_path / "absent"])
