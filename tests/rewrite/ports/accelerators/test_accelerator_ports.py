"""Ported scripts are run in real bash, with a `python` that reports what it was given."""

import itertools
import json
import re
import subprocess
from pathlib import Path

import pytest

from transpile.diagnostics import ScriptError
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.packs.table import RuleError
from transpile.rewrite.edits import rewrite
from transpile.rewrite.ports.accelerators import other_files
from transpile.rewrite.ports.accelerators.accelerator_rule_docs import RULE_DOCS
from transpile.rewrite.ports.accelerators.port_accelerator import plan_accelerator_port
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.source import Source

NAMES = {
    "cuda": ("CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "NCCL_SOCKET_IFNAME"),
    "rocm": ("HIP_VISIBLE_DEVICES", "HIP_LAUNCH_BLOCKING", "NCCL_SOCKET_IFNAME"),
    "dtk": ("HIP_VISIBLE_DEVICES", "HIP_LAUNCH_BLOCKING", "NCCL_SOCKET_IFNAME"),
    "ascend": ("ASCEND_RT_VISIBLE_DEVICES", "ASCEND_LAUNCH_BLOCKING", "HCCL_SOCKET_IFNAME"),
}


def port(text, target, source="cuda", rules=None):
    rules = rules or load_rules()
    job = analyze(parse_text(text))
    done = rewrite(job, plan_accelerator_port(job, target, source, rules).rules)
    assert not done.diagnostics
    assert all(change.fix.rule in RULE_DOCS for change in done.changes)
    assert not rewrite(
        done.job, plan_accelerator_port(done.job, target, source, rules).rules
    ).changes
    return done


def todo(done):
    return " ".join(c.fix.reason for c in done.changes if c.fix.effect == "needs a person")


def code(done):
    return "\n".join(x for x in done.source.text.split("\n") if not x.lstrip().startswith("#"))


@pytest.fixture
def run(tmp_path):
    stub = tmp_path / "python"
    stub.write_text('#!/bin/sh\nenv\necho "ARGS=$*"\n')
    stub.chmod(0o755)

    def in_bash(done):
        result = subprocess.run(
            ["bash", "-c", "source() { :; }\n" + done.source.text],
            env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
        )
        assert not result.stderr
        return dict(line.split("=", 1) for line in result.stdout.splitlines() if "=" in line)

    return in_bash


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(NAMES, 2)))
def test_every_direction(source, target, run):
    devices, blocking, interface = NAMES[source]
    text = (
        f"export {devices}=0,1 CUDA_DEVICE_MAX_CONNECTIONS=1\n"
        f'{blocking}=1 bash -c "export {interface}=eth0; python t.py ${devices} nccl"\n'
    )
    seen = run(port(text, target, source))
    assert [seen[name] for name in NAMES[target]] == ["0,1", "1", "eth0"]
    assert (seen["ARGS"], seen["CUDA_DEVICE_MAX_CONNECTIONS"]) == ("t.py 0,1 nccl", "1")
    assert not (set(NAMES[source]) - set(NAMES[target])) & set(seen)


@pytest.mark.parametrize(
    ("source", "old", "target", "new"),
    [
        ("cuda", "NCCL_IB_TIMEOUT=22", "ascend", "HCCL_RDMA_TIMEOUT=20"),
        ("cuda", "NCCL_IB_TIMEOUT=0", "ascend", "HCCL_RDMA_TIMEOUT=20"),
        ("cuda", "NCCL_IB_TIMEOUT=${NCCL_IB_TIMEOUT:-23}", "ascend", "HCCL_RDMA_TIMEOUT=20"),
        ("cuda", "NCCL_ASYNC_ERROR_HANDLING='3'", "ascend", "HCCL_ASYNC_ERROR_HANDLING=1"),
        ("cuda", "NCCL_P2P_LEVEL=NVL", "rocm", "NCCL_P2P_LEVEL=XGMI"),
        ("rocm", "NCCL_P2P_LEVEL=XGMI", "cuda", "NCCL_P2P_LEVEL=NVL"),
        ("rocm", "AMD_LOG_LEVEL=5", "ascend", "ASCEND_GLOBAL_LOG_LEVEL=0"),
        ("ascend", "ASCEND_GLOBAL_LOG_LEVEL=3", "rocm", "AMD_LOG_LEVEL=1"),
        ("ascend", "DS_ACCELERATOR=npu", "rocm", "DS_ACCELERATOR=cuda"),
        (
            "cuda",
            "PYTORCH_CUDA_ALLOC_CONF=backend:native,max_split_size_mb:64",
            "ascend",
            "PYTORCH_NPU_ALLOC_CONF=max_split_size_mb:64",
        ),
    ],
)
def test_values_are_converted(source, old, target, new, run):
    name, value = new.split("=")
    assert run(port(f"export {old}\npython t.py\n", target, source))[name] == value


@pytest.mark.parametrize(
    "text",
    [
        "if true; then\n  export NCCL_DEBUG=INFO\n  export NCCL_ALGO=Ring # why\nfi\npython t.py",
        "if true; then export NCCL_DEBUG=INFO; fi; python t.py",
        "set -e\nf() {\n  false && true\n  export NCCL_DEBUG=INFO\n}\nf\npython t.py",
        "true &&\n  export NCCL_DEBUG=INFO &&\n  python t.py",
        "NCCL_DEBUG=INFO \\\n  NCCL_ALGO=Ring \\\n  python t.py",
        "export NCCL_DEBUG=INFO A=1 \\\n  NCCL_ALGO=Ring\npython t.py",
        "export NCCL_DEBUG=INFO \\\n  NCCL_ALGO=Ring\npython t.py",
        "NCCL_DEBUG=INFO\nexport NCCL_DEBUG\npython t.py",
        "export NCCL_DEBUG=${NCCL_DEBUG:-INFO}; python t.py",
        "env NCCL_DEBUG=INFO python t.py",
        "bash -c 'export NCCL_DEBUG=INFO; python t.py'",
        "bash -c 'NCCL_DEBUG=INFO python t.py'",
        'CMD="NCCL_DEBUG=INFO python t.py"\neval $CMD',
        "case a in\na)\n export NCCL_DEBUG=INFO\n ;;\nb) export NCCL_ALGO=x ;;\nesac\npython t.py",
    ],
)
def test_dropping_leaves_a_script_that_runs(text, run):
    done = port(text + "\n", "ascend")
    seen = run(done)
    assert seen["ARGS"] == "t.py"
    assert not [name for name in seen if name.startswith("NCCL_")]
    assert "ascend does not read NCCL_DEBUG" in done.source.text


def test_a_variable_that_is_read_later_stays(run):
    done = port("export NCCL_DEBUG=INFO\npython t.py $NCCL_DEBUG\n", "ascend")
    assert run(done)["ARGS"] == "t.py INFO"
    assert "NCCL_DEBUG" in todo(done)


@pytest.mark.parametrize(
    ("source", "old", "target", "new"),
    [
        (
            "cuda",
            "mpirun -x NCCL_DEBUG=INFO -x NCCL_SOCKET_IFNAME -x PATH python t.py",
            "ascend",
            "mpirun -x HCCL_SOCKET_IFNAME -x PATH python t.py",
        ),
        ("cuda", "N=$(nvidia-smi -L | wc -l)", "ascend", "print(torch.npu.device_count())')"),
        ("ascend", "npu-smi info > log", "dtk", "hy-smi > log"),
        ("cuda", "docker run --gpus all img", "rocm", "--group-add video img"),
        ("rocm", "docker run --device=/dev/kfd -it img", "cuda", "docker run --gpus all -it img"),
        ("dtk", "srun --gres=dcu:4 python t.py", "rocm", "--gres=gpu:4"),
        ("cuda", "python -m verl trainer.device='cuda'", "ascend", "trainer.device='npu'"),
        ("cuda", "export PATH=/usr/local/cuda-12/bin:/x:$PATH", "rocm", "export PATH=/x:$PATH"),
        ("dtk", "E=/opt/dtk/env.sh\n. $E", "ascend", "E=/usr/local/Ascend/ascend-toolkit/set_env"),
        ("cuda", "CUDA_VISIBLE_DEVICES=0 deepspeed t.py", "rocm", "CUDA_VISIBLE_DEVICES=0"),
        ("ascend", "ASCEND_RT_VISIBLE_DEVICES=0 deepspeed t.py", "rocm", "CUDA_VISIBLE_DEVICES=0"),
    ],
)
def test_rewrites(source, old, target, new):
    assert new in code(port(old + "\n", target, source))


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("export CUDA_VISIBLE_DEVICES=1,0", "ascend", "must be ascending"),
        ("export NCCL_IB_TIMEOUT=$1", "ascend", "takes 5 to 20"),
        (
            "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True,max_split_size_mb:64",
            "ascend",
            "must not combine",
        ),
        ('export CUDA_VISIBLE_DEVICES=""', "ascend", "is empty"),
        ("export NCCL_IB_HCA=mlx5", "dtk", "adapters"),
        ("nvidia-smi topo -m | grep NV", "rocm", "NVLink, which rocm does not have"),
        ("module load cuda/12.1", "rocm", "module"),
        ("#SBATCH --gres=gpu:8\ntrue", "dtk", "--gres=dcu:N"),
        ("export CUDA_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES=0", "ascend", "merge"),
    ],
)
def test_doubts_are_marked(text, target, expected):
    done = port(text + "\n", target)
    assert expected in todo(done)
    assert "# port: TODO" in done.source.text


def test_a_choice_between_vendors_is_left_alone():
    text = (
        'if [ "$1" = npu ]; then\n  export HCCL_BUFFSIZE=9\n'
        "else\n  export CUDA_LAUNCH_BLOCKING=1\nfi\npython t.py\n"
    )
    assert port(text, "rocm").source.text == text


def test_renamed_inputs_and_evidence():
    job = analyze(parse_text("nvidia-smi\npython t.py $CUDA_VISIBLE_DEVICES\n"))
    plan = plan_accelerator_port(job, "rocm", None, load_rules())
    assert plan.renamed_inputs == {"CUDA_VISIBLE_DEVICES": "HIP_VISIBLE_DEVICES"}
    assert "nvidia-smi (line 1)" in plan.notes[0].message
    assert not plan_accelerator_port(job, "cuda", None, load_rules()).rules


def test_an_unknown_target_lists_the_known_ones():
    with pytest.raises(ScriptError) as caught:
        port("true\n", "tpu")
    assert (
        "ascend, corex, cuda, dtk, gaudi, kunlun, maca, mlu, musa, rocm"
        in caught.value.diagnostic.message
    )


def test_the_documented_new_accelerator(tmp_path):
    manual = (Path(__file__).parents[4] / "docs" / "accelerators.md").read_text()
    section = manual.partition("## Adding an accelerator")[2]
    pack, before, after = re.findall(r"```(?:toml|bash)\n(.*?)```", section, re.S)
    (tmp_path / "acme.toml").write_text(pack)
    rules = load_rules([tmp_path])
    assert port(before, "acme", None, rules).source.text == after
    assert "export ASCEND_RT_VISIBLE_DEVICES=0,1" in port(after, "ascend", None, rules).source.text


def test_a_value_in_a_list_of_settings_ends_at_the_next_one():
    done = port("srun --export=ALL,NCCL_IB_TIMEOUT=23,SEED=1 python t.py\n", "ascend")
    assert "--export=ALL,HCCL_RDMA_TIMEOUT=20,SEED=1 " in code(done)
    assert "must be a number" not in todo(done)


@pytest.mark.parametrize(
    "text", ["#SBATCH --nodes=1  # --gres=gpu:8\n", "options=(\n  -N1  # --gres=gpu:8\n)\n"]
)
def test_a_comment_asks_for_no_devices(text):
    done = port(text + "python train.py\n", "dtk")
    assert "accelerator/slurm" not in {change.fix.rule for change in done.changes}


def test_a_script_in_built_text_is_named_without_placeholders():
    done = port('[ "$1" ] && S=a.sh || S=b.sh\nbash -c "bash ./train_$S"\n', "dtk")
    assert "train_* was not read" in todo(done)


MASKS = {
    "musa": "MUSA_VISIBLE_DEVICES",
    "mlu": "MLU_VISIBLE_DEVICES",
    "maca": "CUDA_VISIBLE_DEVICES",
    "kunlun": "XPU_VISIBLE_DEVICES",
    "corex": "CUDA_VISIBLE_DEVICES",
    "gaudi": "HABANA_VISIBLE_MODULES",
}


@pytest.mark.parametrize("vendor", MASKS)
def test_a_further_vendor_is_reached_recognised_and_left(vendor, run):
    there = port("export CUDA_VISIBLE_DEVICES=2,3\npython t.py\n", vendor)
    assert run(there)[MASKS[vendor]] == "2,3"
    assert not plan_accelerator_port(there.job, vendor, None, load_rules()).rules
    back = port(there.source.text, "cuda", None)
    assert code(back).split("\n") == ["export CUDA_VISIBLE_DEVICES=2,3", "python t.py", ""]


def test_a_shared_prefix_is_not_taken_to_mean_the_same(run):
    text = (
        "export HCCL_OVER_OFI=1\nexport HCCL_NEW_KNOB=2\nexport PT_HPU_LAZY_MODE=0\npython t.py\n"
    )
    done = port(text, "ascend", None)
    assert [name for name in run(done) if name.startswith(("HCCL", "PT_"))] == ["HCCL_NEW_KNOB"]
    assert "not confirmed that ascend reads HCCL_NEW_KNOB" in todo(done)
    assert "MCCL_PROTOS" not in code(port("export MCCL_PROTOS=2\npython t.py\n", "maca", "musa"))


def test_the_shared_part_of_a_script_for_two_vendors_is_ported():
    probe = "KIND=$(python -c 'import torch_npu' &>/dev/null && echo npu || echo gpu)\n"
    done = port(probe + "CUDA_VISIBLE_DEVICES=1 python t.py\n", "ascend", None)
    assert code(done) == probe + "ASCEND_RT_VISIBLE_DEVICES=1 python t.py\n"


def test_a_choice_that_lacks_the_target_is_marked():
    text = "case $1 in\nnpu) export ASCEND_RT_VISIBLE_DEVICES=0 ;;\n"
    text += "*) export CUDA_VISIBLE_DEVICES=0\nesac\n"
    assert "add a branch for mlu that sets MLU_VISIBLE_DEVICES" in todo(port(text, "mlu"))
    assert not todo(port(text, "ascend"))


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("T=22\nexport NCCL_IB_TIMEOUT=$T\npython t.py", "t.py"),
        ('T=22\nexport NCCL_IB_TIMEOUT="$T"\npython t.py $T', "t.py 22"),
        ("A=22; B=$A\nenv NCCL_IB_TIMEOUT=${B} python t.py $A", "t.py 22"),
        ('if [ "$1" ]; then T=21; else T=23; fi\nNCCL_IB_TIMEOUT=$T python t.py', "t.py"),
        ("export NCCL_IB_TIMEOUT=${T:-22}\npython t.py", "t.py"),
        ('T=22\nbash -c "export NCCL_IB_TIMEOUT=$T; python t.py $T"', "t.py 22"),
    ],
)
def test_a_value_is_converted_through_variables(text, arguments, run):
    done = port(text + "\n", "ascend")
    seen = run(done)
    assert (seen["HCCL_RDMA_TIMEOUT"], seen["ARGS"]) == ("20", arguments)
    assert "is 2" not in todo(done)


def test_an_exported_holder_of_a_value_keeps_it(run):
    seen = run(port("export T=22\nexport NCCL_IB_TIMEOUT=$T\npython t.py\n", "ascend"))
    assert (seen["T"], seen["HCCL_RDMA_TIMEOUT"]) == ("22", "20")


def test_a_value_that_cannot_be_converted_alone_is_marked():
    text = '[ "$1" ] && T=22 || T=18\nexport NCCL_IB_TIMEOUT=$T\npython t.py $T\n'
    assert "HCCL_RDMA_TIMEOUT is 22, but on ascend" in todo(port(text, "ascend"))


@pytest.mark.parametrize(
    "text",
    [
        'LOAD="source /opt/dtk/env.sh"\n$LOAD\nbash -c "$LOAD && python t.py"',
        'PRE="export HSA_A=1"\neval "$PRE"\nbash -c "$PRE; python t.py"',
        'P="export HSA_A=1"\nif true; then\n  P="export HSA_B=1"\nfi\nbash -c "$P && python t.py"',
        'echo "HSA_A=$V" >> settings\npython t.py',
        'WITH="HSA_A=1 HSA_B=2"\nenv $WITH python t.py',
        'WITH=(HSA_A=1)\nenv "${WITH[@]}" python t.py',
        'DTK_ENV=""\nbash -c "source $DTK_ENV && python t.py"',
        "E=/opt/dtk/env.sh\nif [ -f $E ]; then\n  . $E\nfi\npython t.py",
    ],
)
def test_no_emptied_variable_is_left(text, run):
    done = port(text + "\n", "cuda", "dtk")
    assert run(done)["ARGS"] == "t.py"
    assert "$" not in code(done)
    assert not todo(done)


@pytest.mark.parametrize("order", list(itertools.permutations(["NCCL_A", "NCCL_B", "KEEP_C"])))
def test_settings_leave_json_sound(order, run):
    members = ",\n".join(f'  \\"{name}\\": \\"${{V:-1}}\\"' for name in order)
    done = port(f'J="{{\n{members}\n}}"\npython $J\n', "mlu")
    assert json.loads(run(done)["ARGS"]) == {"KEEP_C": "1"}


def test_settings_for_rays_workers_are_ported(run):
    text = "python t.py +r.env_vars.NCCL_ALGO=Ring +r.env_vars.NCCL_IB_TIMEOUT=22\n"
    assert run(port(text, "ascend"))["ARGS"] == "t.py +r.env_vars.HCCL_RDMA_TIMEOUT=20"


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        (
            "export FI_PROVIDER=efa\nexport LD_LIBRARY_PATH=/opt/aws-ofi-nccl/lib:/x",
            "rocm",
            "AWS EFA): FI_PROVIDER and /opt/aws-ofi-nccl/lib",
        ),
        ("srun --container-image=i python t.py", "dtk", "source /opt/dtk/env.sh in the container"),
        ("mpirun --hostfile h python t.py", "dtk", "ranks on other hosts lack the toolkit"),
        ("mpirun -np 2 ./rank_$1.sh", "dtk", "rank_*.sh was not read"),
        ("nsys profile python t.py", "dtk", "use hipprof"),
    ],
)
def test_what_only_a_person_knows_is_named(text, target, expected):
    assert expected in todo(port(text + "\n", target))


@pytest.mark.parametrize(
    "text",
    [
        "export NCCL_SOCKET_IFNAME=^docker,lo",
        "export NCCL_IB_HCA=$(ls /sys/class/infiniband)",
        "export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-0}",
        "export CUDA_VISIBLE_DEVICES=0 ASCEND_RT_VISIBLE_DEVICES=0",
        "echo $NVIDIA_BUILD_ID",
        "export CUDA_HOME=/usr/local/cuda\nexport PATH=$CUDA_HOME/bin:$PATH",
        "bash get_data.sh\ntorchrun t.py",
        "mpirun --hostfile h -x LD_LIBRARY_PATH python t.py",
    ],
)
def test_no_todo_is_left_without_need(text):
    assert not todo(port(text + "\n", "dtk"))


def test_each_shell_keeps_a_toolkit():
    text = 'source /opt/dtk/env.sh\ndocker run i bash -c ". /opt/dtk-25/env.sh; python t.py"\n'
    done = port(text, "ascend", "dtk")
    assert code(done).count("ascend-toolkit/set_env.sh") == 2
    assert "in the container" not in todo(done)


def test_comments_follow_the_port():
    text = (
        "#!/bin/bash\n# Usage: HIP_VISIBLE_DEVICES=0 ./job.sh\n"
        "DTK_ENV=/opt/dtk/env.sh  # your DTK\n. $DTK_ENV\n\n"
        "# Faster copies\nexport HSA_A=1\nexport HSA_B=1\n"
    )
    assert port(text, "ascend", "dtk").source.text.split("\n")[1:] == [
        "# Usage: ASCEND_RT_VISIBLE_DEVICES=0 ./job.sh",
        "TOOLKIT_ENV=/usr/local/Ascend/ascend-toolkit/set_env.sh"
        "  # where the toolkit of Huawei Ascend is installed",
        ". $TOOLKIT_ENV",
        "",
        "# Faster copies",
        "# port: dropped, as ascend does not read HSA_A or HSA_B",
        "# export HSA_A=1",
        "# export HSA_B=1",
        "",
    ]


def test_another_script_is_marked_only_if_it_needs_the_port(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/net.sh").write_text("export CUDA_VISIBLE_DEVICES=0\n")
    (tmp_path / "conf/sizes.sh").write_text("LAYERS=2\n")
    text = ". $TOP/conf/net.sh\n. $TOP/conf/sizes.sh\n"
    job, rules = analyze(parse(Source("job.sh", text, tmp_path / "job.sh"))), load_rules()
    cuda, dtk = rules.accelerators.all["cuda"], rules.accelerators.all["dtk"]

    def reasons(*given):
        context = PortContext(job, cuda, dtk, rules, given=given)
        return [one.reason for one in other_files.todos(context)]

    assert reasons() == ["port net.sh too: it uses CUDA_VISIBLE_DEVICES"]
    assert reasons((tmp_path / "conf/net.sh").resolve()) == []


def test_a_setup_line_must_be_an_export(tmp_path):
    (tmp_path / "x.toml").write_text('format = 1\n[accelerator.x]\nsetup = ["load it"]\n')
    with pytest.raises(RuleError) as caught:
        load_rules([tmp_path])
    assert "accelerator.x.setup" in caught.value.diagnostic.message


def test_a_variable_that_a_started_script_reads_stays(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps/check.sh").write_text("run $NCCL_IMAGE\n")
    text = "export NCCL_IMAGE=i\nbash $TOP/steps/check.sh\n"
    job = analyze(parse(Source("job.sh", text, tmp_path / "job.sh")))
    done = rewrite(job, plan_accelerator_port(job, "kunlun", "cuda", load_rules()).rules)
    assert code(done) == text


def test_a_first_line_that_names_the_old_toolkit_is_reworded():
    done = port("# your Ascend path\n. /usr/local/Ascend/cann/set_env.sh\n", "dtk", "ascend")
    assert done.source.text == "# where the toolkit of Hygon DTK is installed\n. /opt/dtk/env.sh\n"


def notes(text, target):
    plan = plan_accelerator_port(analyze(parse_text(text)), target, None, load_rules())
    return " ".join(one.message for one in plan.notes)


@pytest.mark.parametrize(
    "rest",
    [
        "unset CUDA_VISIBLE_DEVICES\npython t.py",
        "unset -v A CUDA_VISIBLE_DEVICES; python t.py",
        "env -u CUDA_VISIBLE_DEVICES python t.py",
        "env --unset=CUDA_VISIBLE_DEVICES python t.py",
        "unset ROCR_VISIBLE_DEVICES\npython t.py",
    ],
)
def test_an_unset_does_not_discard_the_renamed_mask(rest, run):
    done = port(f"export HIP_VISIBLE_DEVICES=4,5\n{rest}\n", "cuda", "rocm")
    assert run(done)["CUDA_VISIBLE_DEVICES"] == "4,5"


@pytest.mark.parametrize(
    ("source", "unset", "left"),
    [
        ("cuda", "ROCR_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"),
        ("rocm", "ROCR_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"),
        ("cuda", "CUDA_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES"),
    ],
)
def test_only_the_sources_own_mask_is_renamed_in_an_unset(source, unset, left):
    assert code(port(f"unset {unset}\n", "ascend", source)) == f"unset {left}\n"


def test_an_unset_that_begins_to_matter_is_reported():
    assert "discards a scheduler's choice" in notes("unset ROCR_VISIBLE_DEVICES\n", "rocm")


def test_accelerate_keeps_the_mask_that_it_writes():
    text = "export CUDA_VISIBLE_DEVICES=0,1\naccelerate launch --gpu_ids 1 t.py\n"
    assert port(text, "rocm").source.text == text
    assert "the port changes nothing" in notes(text, "rocm")


def test_stray_names_of_the_target_do_not_end_the_port():
    stray = "export MUSA_KERNEL_TIMEOUT=1\n"
    done = port(f"{stray}export ACCELERATOR_BACKEND=cuda\n", "musa", None)
    assert "ACCELERATOR_BACKEND=musa" in code(done)
    assert "MUSA_VISIBLE" in code(port(f"{stray}export CUDA_VISIBLE_DEVICES=0\n", "musa", None))
    assert "--from cuda ports the rest" in notes(f"{stray}python t.py --device cuda\n", "musa")
    assert "nothing to port" in notes(stray, "musa")


@pytest.mark.parametrize(
    ("text", "is_added", "expected"),
    [
        ('ssh b "cd x; torchrun t.py" &\ntorchrun t.py', True, "shells on other hosts lack"),
        ('python -c "import torch"\ndocker run i torchrun t.py', True, "in the container"),
        ("ray job submit -- python t.py", False, "Ray's nodes need the toolkit"),
        ('sbatch --wrap "python t.py"', False, "the submitted job needs the toolkit"),
    ],
)
def test_the_toolkit_goes_where_programs_run(text, is_added, expected):
    done = port(text + "\n", "dtk")
    assert code(done).startswith("source /opt/dtk/env.sh") == is_added
    assert expected in todo(done)


@pytest.mark.parametrize("text", ["pkill python", ". /opt/dtk/env.sh; python t.py"])
def test_a_remote_shell_that_lacks_nothing_is_not_marked(text):
    assert not todo(port(f'ssh b "{text}"\n', "dtk"))


@pytest.mark.parametrize(
    ("text", "source", "target", "expected"),
    [
        ("python a.py --device npu\npython b.py --device npu", "ascend", "cuda", "further down"),
        ("export HCCL_BUFFSIZE=1\nN=$HCCL_BUFFSIZE", "ascend", "cuda", "only to the value of N"),
        ("pip install torch -i https://x.org/whl/cu121", "cuda", "rocm", "a build for CUDA"),
        ("export NCCL_PROTOS=2", "cuda", "musa", "not confirmed that musa reads NCCL_PROTOS"),
        (
            "if command -v nvidia-smi; then N=$(nvidia-smi -L | wc -l | tr -d ' '); else N=0; fi",
            "cuda",
            "ascend",
            "test for npu-smi",
        ),
    ],
)
def test_a_todo_says_what_to_do(text, source, target, expected):
    assert expected in todo(port(text + "\n", target, source))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("T=${HSA_A:-1}\nexport HSA_A=$T", ""),
        ('[ -n "$D" ] && export HSA_A=1 || export HSA_A=2', ""),
        ("log start\nexport HSA_A=1", "log start"),
        ("if a; then\nB=(1)\nexport HSA_A=1\nfi", "if a; then\nB=(1)\nfi"),
        ('[ -n "$D" ] && b\nexport HSA_A=1', '[ -n "$D" ] && b\n:'),
        ("export HIP_VISIBLE_DEVICES=0\nexport CUDA_VISIBLE_DEVICES=$HIP_VISIBLE_DEVICES", None),
    ],
)
def test_drops_leave_no_debris(text, left):
    done = port(text + "\n", "cuda", "rocm")
    assert (code(done).strip(), todo(done)) == (text if left is None else left, "")


def test_each_reason_stands_at_its_setting():
    text = "export HCCL_BUFFSIZE=1\nexport HCCL_CONNECT_TIMEOUT=200\n"
    lines = port(text, "cuda", "ascend").source.text.splitlines()
    assert lines[-3] == "# export HCCL_BUFFSIZE=1" and "HCCL_CONNECT_TIMEOUT" in lines[-2]


def test_a_line_that_is_switched_off_is_renamed_as_a_whole():
    done = port("#export NCCL_IB_TIMEOUT=${NCCL_IB_TIMEOUT:-22}\n", "ascend")
    assert done.source.text == "#export HCCL_RDMA_TIMEOUT=${HCCL_RDMA_TIMEOUT:-20}\n"
