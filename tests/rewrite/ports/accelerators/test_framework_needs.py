"""Ports of frameworks' jobs. They are run in bash, with programs that report what they got."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from transpile import api
from transpile.packs import RuleError, load_rules

VERL = "python3 -m verl.trainer.main_ppo"
ENGINE = "actor_rollout_ref.rollout.name"
BACKEND = "actor_rollout_ref.rollout.engine_kwargs.sglang.attention_backend"
RAY_ASCEND = "RAY_EXPERIMENTAL_NOSET_ASCEND_RT_VISIBLE_DEVICES"
RAY_HIP = "RAY_EXPERIMENTAL_NOSET_HIP_VISIBLE_DEVICES"
MEGATRON = "pretrain_gpt.py --num-layers 4 --micro-batch-size 1"
SLIME = "python3 train.py --actor-num-gpus-per-node 4 --colocate"
TRAINER = "python3 tune.py --per_device_train_batch_size 2"
HYDRA_PROGRAM = """\
import hydra
@hydra.main(config_path=".", config_name="rl")
def main(config): pass
main()
"""
REPORT = """\
import json, os, sys
name = os.path.basename(sys.argv[0])
print(json.dumps({"argv": [name, *sys.argv[1:]], "env": dict(os.environ)}))
"""


class Ported:
    def __init__(self, folder: Path, result) -> None:
        self.folder, self.text, self.account = folder, result.code, result.account
        tasks = [one.reason for one in self.account.entries if one.effect == "needs a person"]
        self.todo = " ".join(tasks)

    def calls(self, *arguments, **variables):
        stubs = self.folder / "bin"
        stubs.mkdir(exist_ok=True)
        for name in ("python3", "torchrun", "swift", "megatron", "ray", "vllm", "mpirun", "docker"):
            (stubs / name).write_text(f"#!{sys.executable} -S\n{REPORT}")
            (stubs / name).chmod(0o755)
        skip_toolkit = "source() { case $1 in /*) ;; *) . $1;; esac; }\n"
        done = subprocess.run(
            ["bash", "-c", skip_toolkit + self.text, "job", *arguments],
            env={"PATH": f"{stubs}:/usr/bin:/bin", **variables},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        assert not done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def argv(self, *arguments, **variables):
        return self.calls(*arguments, **variables)[-1]["argv"]

    def env(self, *arguments, **variables):
        return self.calls(*arguments, **variables)[-1]["env"]


@pytest.fixture
def port(tmp_path):
    (tmp_path / ".git").mkdir()

    def convert(text, target, origin, **more):
        script = tmp_path / "job.sh"
        script.write_text(text)
        options = api.Options(to="shell", clean=False, accelerator=target, origin=origin, **more)
        (result,) = api.convert(script, options)
        assert not [one for one in result.diagnostics if one.level == "error"]
        assert not [one for one in result.diagnostics if "not applied" in one.message]
        return result

    def twice(text, target, origin="cuda", **more):
        first = convert(f"#!/bin/bash\n{text}\n", target, origin, **more)
        assert convert(first.code, target, origin, **more).code == first.code
        return Ported(tmp_path, first)

    return twice


def test_verl_with_sglang_gets_what_ascend_needs(port):
    done = port(f'{VERL} {ENGINE}=sglang trainer.n_gpus_per_node=4 "$@"', "ascend")
    assert done.argv("a=1")[3:] == [
        f"{ENGINE}=sglang",
        f"+{BACKEND}=ascend",
        "trainer.n_gpus_per_node=4",
        "a=1",
    ]
    env = done.env()
    assert env["HCCL_HOST_SOCKET_PORT_RANGE"] == "60000-60050"
    assert env["HCCL_NPU_SOCKET_PORT_RANGE"] == "61000-61050"
    assert (env[RAY_ASCEND], env["ASCEND_RT_VISIBLE_DEVICES"]) == ("1", "0,1,2,3")
    assert done.env(ASCEND_RT_VISIBLE_DEVICES="4,5")["ASCEND_RT_VISIBLE_DEVICES"] == "4,5"
    assert "nnal/atb/set_env.sh" in done.text
    assert not done.todo


def test_verl_with_vllm_gets_none_of_that(port):
    done = port(f"{VERL} {ENGINE}=vllm", "ascend")
    assert done.argv()[3:] == [f"{ENGINE}=vllm"]
    assert RAY_ASCEND not in done.env()
    assert not done.todo


def test_an_engine_that_the_caller_chooses(port):
    done = port(
        f"E=${{1:-vllm}}\nN=${{N:-2}}\n{VERL} {ENGINE}=$E trainer.n_gpus_per_node=$N", "ascend"
    )
    assert RAY_ASCEND not in done.env()
    assert done.env("sglang", N="3")["ASCEND_RT_VISIBLE_DEVICES"] == "0,1,2"
    assert f"+{BACKEND}=ascend" in done.argv("sglang")
    assert not done.todo


def test_what_the_script_sets_is_not_doubled(port):
    done = port(
        "export CUDA_VISIBLE_DEVICES=2,3 HCCL_NPU_SOCKET_PORT_RANGE=auto\nKERNEL=fa3\n"
        f"{VERL} {ENGINE}=sglang ++{BACKEND}=$KERNEL",
        "ascend",
    )
    assert done.argv()[4:] == [f"++{BACKEND}=ascend"]
    assert "KERNEL=ascend" in done.text
    assert done.env()["HCCL_NPU_SOCKET_PORT_RANGE"] == "auto"
    assert done.text.count("ASCEND_RT_VISIBLE_DEVICES=2,3") == 1
    assert "0,1" not in done.text


def test_a_value_with_another_reader_is_changed_at_the_option(port):
    done = port(f'K=fa3\n{VERL} {ENGINE}=sglang "+{BACKEND}=$K" name=run-$K', "ascend")
    assert done.argv()[4:] == [f"+{BACKEND}=ascend", "name=run-fa3"]


@pytest.mark.parametrize(
    "script",
    [
        f'OPTS="a.b=1 {ENGINE}=sglang c=2"\n{VERL} $OPTS "$@"',
        f"OPTS='{ENGINE}=sglang'\n{VERL} a.b=1 $OPTS c=2 \"$@\"",
        f'OPTS="\n  a.b=1 \\\n  {ENGINE}=sglang \\\n  c=2\n"\n{VERL} $OPTS "$@"',
        f'OPTS=(\n  a.b=1\n  "{ENGINE}=sglang"  # engine\n  c=2\n)\n{VERL} "${{OPTS[@]}}" "$@"',
        f'CMD="{VERL} a.b=1 {ENGINE}=sglang c=2"\neval "$CMD" "$@"',
        f'go() {{\n  {VERL} a.b=1 \\\n    {ENGINE}=sglang \\\n    c=2 "$@"\n}}\ngo "$@"',
        f'bash -c \'{VERL} a.b=1 {ENGINE}=sglang c=2 "$@"\' - "$@"',
        f'KEY="{ENGINE}"\n{VERL} a.b=1 $KEY=sglang c=2 "$@"',
        f'ONE={ENGINE}=sglang\n{VERL} a.b=1 "$ONE" c=2 "$@"',
        f'ONE="{ENGINE}=sglang"\n{VERL} a.b=1 "$ONE" c=2 "$@"',
    ],
)
def test_an_option_is_added_wherever_options_live(port, script):
    done = port(script, "rocm")
    argv = done.argv("last=1")[3:]
    assert argv.pop() == "last=1"
    assert sorted(argv) == sorted(["a.b=1", f"{ENGINE}=sglang", f"+{BACKEND}=triton", "c=2"])


def test_a_key_that_the_config_has_gets_no_plus(port, tmp_path):
    (tmp_path / "rl.py").write_text(HYDRA_PROGRAM)
    (tmp_path / "rl.yaml").write_text(
        "actor_rollout_ref: {rollout: {name: x, engine_kwargs: {sglang: {attention_backend: x}}}}"
    )
    assert port(f"python3 rl.py {ENGINE}=sglang", "rocm").argv()[-1] == f"{BACKEND}=triton"


def test_the_engine_may_be_the_configs(port, tmp_path):
    (tmp_path / "rl.py").write_text(HYDRA_PROGRAM)
    (tmp_path / "rl.yaml").write_text("actor_rollout_ref: {rollout: {name: sglang, n: 1}}")
    done = port("python3 rl.py actor_rollout_ref.rollout.n=2", "rocm")
    assert done.argv()[-1] == f"+{BACKEND}=triton"


@pytest.mark.parametrize("script", ['P="site.py"\npython3 $P "$@"', 'eval "python3 site.py $1"'])
def test_a_first_option_goes_behind_the_program(port, tmp_path, script):
    (tmp_path / "p.toml").write_text(f'{PACK}add = ["--hip"]\nconfidence = "confirmed"\n')
    done = port(script, "rocm", packs=(tmp_path / "p.toml",))
    assert done.argv("-v") == ["python3", "site.py", "--hip", "-v"]
    assert 'P="site.py -' not in done.text


@pytest.mark.parametrize("target", ["rocm", "dtk", "ascend"])
@pytest.mark.parametrize(
    "script",
    [
        f"{TRAINER} --tf32 True --seed 1",
        f"{TRAINER} \\\n  --tf32=true \\\n  --seed 1",
        f"ON=${{ON:-True}}\n{TRAINER} --tf32 $ON --seed 1",
        f'A="--tf32 True --seed 1"\n{TRAINER} $A',
        f'A="--seed 1 \\\n  --tf32 True"\n{TRAINER} $A',
        f'A="\n  --tf32 True\n  --seed 1\n"\n{TRAINER} $A',
        f'A=(--tf32 True --seed 1)\n{TRAINER} "${{A[@]}}"',
        f'A=("--tf32 True" "--seed 1")\n{TRAINER} ${{A[@]}}',
        f'A="--seed 1"\nA+=" --tf32 True"\neval "{TRAINER} $A"',
    ],
)
def test_tf32_goes(port, script, target):
    done = port(script, target)
    assert done.argv()[4:] == ["--seed", "1"]
    assert not done.todo


@pytest.mark.parametrize(
    ("target", "backend"),
    [("musa", "mccl"), ("mlu", "cncl"), ("gaudi", "hccl"), ("maca", "nccl"), ("corex", "nccl")],
)
def test_the_trainer_on_further_accelerators(port, target, backend):
    done = port(f"{TRAINER} --tf32 True --ddp_backend nccl", target)
    assert done.argv()[4:] == ["--ddp_backend", backend]


def test_only_the_fusion_that_mindspeed_refuses_goes(port):
    script = "megatron sft --moe_permute_fusion true --moe_expert_capacity_factor 2"
    assert port(script, "ascend").argv()[2:] == ["--moe_expert_capacity_factor", "2"]
    padded = port(f"{script} --moe_pad_expert_input_to_capacity true", "ascend")
    assert "--moe_permute_fusion" in padded.argv()


def test_verl_is_told_the_device_only_if_it_does_not_detect_it(port, tmp_path):
    script = "python3 rl.py actor_rollout_ref.rollout.n=1 trainer.nnodes=1"
    (tmp_path / "rl.py").write_text("import hydra\nfrom verl.utils.device import is_cuda\n")
    assert port(script, "ascend").argv()[-1] == "trainer.device=npu"
    (tmp_path / "rl.py").write_text("import hydra\nfrom verl.utils.device import auto_set_device\n")
    assert port(script, "ascend").argv()[-1] == "trainer.nnodes=1"


def test_tf32_stays_where_it_is_off_or_not_the_trainers(port, tmp_path):
    assert port(f"{TRAINER} --tf32 False", "rocm").argv()[-2:] == ["--tf32", "False"]
    (tmp_path / "tune.py").write_text("import argparse, torch\n")
    assert port(f"{TRAINER} --tf32 1", "rocm").argv()[-2:] == ["--tf32", "1"]


def test_the_trainer_is_known_by_its_source(port, tmp_path):
    (tmp_path / "start.py").write_text("import argparse\nfrom real import main\n")
    (tmp_path / "real.py").write_text("import transformers\nA = transformers.TrainingArguments\n")
    done = port("python3 start.py --tf32 1", "ascend")
    assert (done.argv(), done.todo) == (["python3", "start.py"], "")


def test_an_option_in_another_file_is_marked(port, tmp_path):
    (tmp_path / "common.sh").write_text('COMMON="--tf32 True"\n')
    done = port(f"source ./common.sh\n{TRAINER} $COMMON", "rocm")
    assert "remove --tf32 in" in done.todo
    assert "common.sh" in done.todo


@pytest.mark.parametrize(
    ("origin", "old", "target", "new"),
    [("cuda", "nccl", "ascend", "hccl"), ("ascend", "hccl", "dtk", "nccl")]
    + [("cuda", "gloo", "ascend", "gloo")],
)
def test_the_trainers_backend_follows_the_device(port, origin, old, target, new):
    done = port(f"{TRAINER} --ddp_backend {old}", target, origin)
    assert (done.argv()[-1], done.todo) == (new, "")


@pytest.mark.parametrize("origin", ["cuda", "ascend"])
def test_swift_rollout_keeps_the_cuda_device_list(port, origin):
    name = "CUDA" if origin == "cuda" else "ASCEND_RT"
    env = port(f"export {name}_VISIBLE_DEVICES=2,3\nswift rollout --model m", "rocm", origin).env()
    assert {key: text for key, text in env.items() if "VISIBLE" in key} == {
        "CUDA_VISIBLE_DEVICES": "2,3"
    }
    assert port("CUDA_VISIBLE_DEVICES=1 swift sft", "rocm").env()["HIP_VISIBLE_DEVICES"] == "1"


def test_swift_wakes_from_sleep_on_ascend(port):
    done = port("N=1 \\\nswift rlhf --sleep_level 2 --use_liger_kernel true", "ascend")
    assert "N=1 \\\nVLLM_ASCEND_ENABLE_NZ=0 \\\nswift" in done.text
    assert "Liger" in done.todo
    assert "torch_npu" not in done.todo
    assert "VLLM_ASCEND_ENABLE_NZ" not in port("swift rlhf --sleep_level 0", "ascend").env()


def test_a_wrong_value_is_changed(port):
    done = port("export VLLM_ASCEND_ENABLE_NZ=1\nvllm serve m --enable-sleep-mode", "ascend")
    assert done.env()["VLLM_ASCEND_ENABLE_NZ"] == "0"


def test_hygons_megatron_is_told_where_its_rank_is(port, tmp_path):
    done = port(f"torchrun --nproc_per_node 2 {MEGATRON}", "dtk")
    assert done.env()["LAUNCH_BACKEND"] == "torchrun"
    assert "hcu_megatron" in done.todo
    (tmp_path / "pretrain_gpt.py").write_text("from hcu_megatron import megatron_adaptor\n")
    assert not port(f"torchrun --nproc_per_node 2 {MEGATRON}", "dtk").todo
    assert "LAUNCH_BACKEND" not in port(f"mpirun -np 2 python3 {MEGATRON} --rank 0", "dtk").text


def test_a_program_that_shares_an_option_is_not_megatron(port, tmp_path):
    assert "Megatron" not in port("python3 lora.py --micro_batch_size 4", "dtk").text
    (tmp_path / "own.py").write_text("import torch\n")
    assert "Megatron" not in port("python3 own.py --num-layers 2 --micro-batch-size 4", "dtk").text


@pytest.mark.parametrize("origin", ["cuda", "dtk"])
def test_conditions_see_the_next_launcher(port, origin):
    script = f"mpirun -np 2 python3 {MEGATRON} --rank 0"
    assert port(script, "dtk", origin, launcher="torchrun").env()["LAUNCH_BACKEND"] == "torchrun"


@pytest.mark.parametrize(
    ("starter", "flag"),
    [("mpirun -np 4 -H a:2,b:2 -x PATH", "-x"), ("docker run -e A=1 image", "-e")],
)
def test_a_variable_is_handed_on(port, starter, flag):
    (call,) = port(f"{starter} python3 {MEGATRON}", "dtk").calls()
    assert call["argv"][call["argv"].index("LAUNCH_BACKEND") - 1] == flag
    assert call["env"]["LAUNCH_BACKEND"] == "torchrun"


def test_a_variable_that_cannot_be_handed_on_is_marked(port):
    done = port(f"srun --export=PATH torchrun {MEGATRON}", "dtk")
    assert "have srun hand on LAUNCH_BACKEND" in done.todo


def test_a_program_that_imports_the_adaptor_needs_no_edit(port, tmp_path):
    assert "torch_npu" in port("python3 own.py", "ascend").todo
    (tmp_path / "own.py").write_text("import torch_npu\n")
    assert not port("python3 own.py", "ascend").todo
    assert "MindSpeed" in port(f"python3 {MEGATRON}", "ascend").todo
    (tmp_path / "pretrain_gpt.py").write_text("import mindspeed.megatron_adaptor\n")
    assert not port(f"python3 {MEGATRON}", "ascend").todo


def test_slime_sets_its_variables_ahead_of_ray(port):
    done = port(f"ray start --head --num-gpus 8\nray job submit -- {SLIME}", "rocm")
    start, submit = done.calls()
    assert start["env"][RAY_HIP] == "1"
    assert start["env"]["HIP_VISIBLE_DEVICES"] == "0,1,2,3,4,5,6,7"
    assert submit["argv"][-1] == "--no-gradient-accumulation-fusion"
    assert not done.todo


@pytest.mark.parametrize(
    ("before", "option"),
    [
        ("", ""),
        ("", """--runtime-env-json '{"env_vars": {}}'"""),
        ("", """--runtime-env-json='{"env_vars": {"A": "1"}}'"""),
        ('J="{\n  \\"env_vars\\": {\n    \\"A\\": \\"$HOME\\"\n  }\n}"', '--runtime-env-json="$J"'),
        ('J=$(cat <<E\n{"env_vars": {"A": "$HOME"}}\nE\n)', '--runtime-env-json="$J"'),
    ],
)
def test_a_running_cluster_gets_variables_in_the_runtime_environment(port, before, option):
    job = f"{VERL} {ENGINE}=sglang actor_rollout_ref.model.path=m"
    done = port(f"{before}\nray job submit {option} -- {job}", "ascend", tune=True)
    (text,) = [word for word in done.argv() if "env_vars" in word]
    variables = json.loads(text.removeprefix("--runtime-env-json="))["env_vars"]
    assert (variables[RAY_ASCEND], variables["HCCL_CONNECT_TIMEOUT"]) == ("1", "1500")
    assert "ASCEND_RT_VISIBLE_DEVICES=0,1,... " in done.todo


def test_a_runtime_environment_in_a_file_is_marked(port):
    done = port(f"ray job submit --runtime-env env.yaml -- {SLIME}", "rocm")
    assert f"put {RAY_HIP}=1 in env_vars" in done.todo


@pytest.mark.parametrize("count", ["--num-gpus 4", "--num-gpus=$N", '--num-gpus "${N}"'])
def test_rays_resource_follows_the_device(port, count):
    done = port(f"N=4\nray start --head {count}", "ascend")
    assert (done.argv()[3:], done.todo) == (['--resources={"NPU": 4}'], "")
    back = port(done.text, "cuda", "ascend")
    assert (back.argv()[3:], back.todo) == (["--num-gpus=4"], "")


def test_rays_other_resources_are_left_to_a_person(port):
    done = port("""ray start --num-gpus 4 --resources '{"head": 1}'""", "ascend")
    assert '{"NPU": N}' in done.todo


def test_what_only_the_old_fork_understood_goes_or_is_marked(port):
    done = port(f"python3 {MEGATRON} --use-fused-swiglu --noop-layers 3", "cuda", "ascend")
    assert done.argv()[6:] == ["--noop-layers", "3"]
    assert "lacks --noop-layers:" in done.todo
    done = port(f"{VERL} {ENGINE}=sglang +{BACKEND}=ascend", "cuda", "ascend")
    assert (done.argv()[3:], done.todo) == ([f"{ENGINE}=sglang"], "")
    assert f"+{BACKEND}=triton" in port(done.text, "rocm").argv()
    done = port(f"export LAUNCH_BACKEND=torchrun\ntorchrun {MEGATRON}", "cuda", "dtk")
    assert "LAUNCH_BACKEND" not in done.env()


def test_sglangs_backend(port):
    server = "python3 -m sglang.launch_server --attention-backend"
    assert port(f"{server} fa3", "ascend").argv()[-1] == "ascend"
    assert port(f"{server} ascend", "cuda", "ascend").argv()[-1] == "sglang.launch_server"


def test_tuning_is_offered_and_applied_on_request(port):
    script = f"{VERL} actor_rollout_ref.actor.lr=1 actor_rollout_ref.ref.use_torch_compile=True"
    plain = port(script, "ascend")
    assert "HCCL_CONNECT_TIMEOUT" not in plain.text
    assert any("HCCL_CONNECT_TIMEOUT" in one.reason for one in plain.account.offers)
    for done in port(script, "ascend", tune=True), port(plain.text, "ascend", None, tune=True):
        assert done.env()["HCCL_CONNECT_TIMEOUT"] == "1500"
        assert [one.split(".", 1)[1] for one in done.argv() if "compile" in one] == [
            "actor.use_torch_compile=False",
            "ref.use_torch_compile=True",
        ]
        assert not done.account.offers


def test_tune_needs_an_accelerator():
    with pytest.raises(ValueError, match="--tune goes with --accelerator"):
        api.Options(tune=True).check()


def test_a_shared_group_of_options_is_no_place_for_one_programs_option(port):
    done = port(
        f"A=(--attention-backend flash)\npython3 other.py ${{A[@]}}\n{SLIME} ${{A[@]}}", "rocm"
    )
    other, job = done.calls()
    assert "--no-gradient-accumulation-fusion" in job["argv"]
    assert other["argv"] == ["python3", "other.py", "--attention-backend", "flash"]


PACK = """\
format = 1
[port.site]
recognised = 'program("site.py")'
[port.site.needs.one]
to = ["rocm"]
why = "it is slow otherwise"
source = "the manual"
versions = "2"
"""


def test_a_pack_adds_a_framework(port, tmp_path):
    for name, rest in ("sure", 'confidence = "confirmed"'), ("unsure", ""):
        (tmp_path / f"{name}.toml").write_text(f'{PACK}add = ["--mode hip"]\n{rest}\n')
    done = port("python3 site.py", "rocm", packs=(tmp_path / "sure.toml",))
    assert done.argv()[2:] == ["--mode", "hip"]
    done = port("python3 site.py", "rocm", packs=(tmp_path / "unsure.toml",))
    assert done.argv()[2:] == []
    assert "--mode hip: it is slow otherwise (not confirmed)" in done.todo


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("", "needs exactly one of"),
        ('add = ["A=$(reboot)"]', "needs a value that needs no quotes"),
        ('add = ["two words"]', "is none of"),
        ('choose = ["A"]', "is not an option"),
        ('add = ["A=1"]\n[port.site.names]\nrocm = ["cuda"]', "must be two words"),
        ('keep = ["--flag"]', "is not a variable"),
        ('add = ["A=1"]\nwhen = "mentions(\'x\')"', "is not allowed"),
        ('mark = ["--*"]\nstock = "nothing"\ncolour = 1', "unknown key"),
    ],
)
def test_a_faulty_need_is_refused(tmp_path, lines, problem):
    (tmp_path / "site.toml").write_text(f"{PACK}{lines}\n")
    with pytest.raises(RuleError, match=problem):
        load_rules([tmp_path])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("form", ["{}", "A=1 {}", 'C="{}"\neval $C', "go() {{\n  {}\n}}\ngo"])
def test_a_device_list_does_not_limit_a_later_program(port, form):
    job = form.format(f"{VERL} {ENGINE}=sglang trainer.n_gpus_per_node=2")
    first, later = port(f"{job}\ntorchrun --nproc_per_node 8 eval.py", "ascend").calls()
    assert (first["env"]["ASCEND_RT_VISIBLE_DEVICES"], first["env"][RAY_ASCEND]) == ("0,1", "1")
    assert "ASCEND_RT_VISIBLE_DEVICES" not in later["env"]


def test_ray_gets_the_device_list_that_a_later_program_does_not(port):
    script = f"ray start --head --num-gpus 2\nray job submit -- {SLIME}\npython3 eval.py"
    start, _, later = port(script, "rocm").calls()
    assert start["env"]["HIP_VISIBLE_DEVICES"] == "0,1"
    assert "HIP_VISIBLE_DEVICES" not in later["env"]


SERVER = "python3 -m sglang.launch_server --attention-backend"


@pytest.mark.parametrize(
    "script",
    [
        f"for B in fa3 triton; do\n  {SERVER} $B\ndone",
        f"for B in ${{ALL:-$(echo fa3 triton)}}; do\n  {SERVER} $B\ndone",
        f"go() {{\n  {SERVER} $1\n}}\ngo fa3\ngo triton",
    ],
)
def test_a_sweep_over_values_is_marked(port, script):
    done = port(script, "ascend")
    assert [one["argv"][-1] for one in done.calls()] == ["fa3", "triton"]
    assert "several values" in done.todo


def test_a_variable_that_no_longer_decides_is_recorded(port):
    done = port(f"B=${{B:-fa3}}\n{SERVER} $B --name $B", "ascend")
    assert "# port: was `--attention-backend $B`" in done.text


def test_a_removed_option_takes_its_comment_and_variable_along(port):
    script = f'T=${{T:-True}}\nA=(--a 1\n  --tf32 "$T" # faster\n  --b 2)\n{TRAINER} "${{A[@]}}"'
    done = port(script, "rocm")
    assert "A=(--a 1\n  --b 2)" in done.text
    assert "\n# T=${T:-True}" in done.text
    assert "\nT=" in port(f"{script} --name $T", "rocm").text


def test_the_account_names_the_condition_of_a_setting(port):
    done = port(f"E=${{1:-vllm}}\n{VERL} {ENGINE}=$E trainer.n_gpus_per_node=2", "ascend")
    assert any('if [ "$E" = sglang ]' in one.reason for one in done.account.entries)


def test_a_copy_of_verl_without_npu_support(port, tmp_path):
    write(tmp_path, {"verl/__init__.py": "", "verl/trainer/main_ppo.py": "from . import a\n"})
    done = port(f"{VERL} trainer.nnodes=1", "ascend", tune=True)
    assert "torch_npu" in done.todo
    assert "trainer.device" not in done.text
    write(tmp_path, {"verl/utils/device.py": ""})
    assert not port(f"{VERL} trainer.nnodes=1", "ascend").todo


def test_a_fork_of_megatron_gets_no_advice_for_the_stock_one(port):
    script = f"torchrun {MEGATRON} --site-norm --site-rope 2"
    done = port(script, "dtk", tune=True)
    assert "lacks --site-norm and --site-rope, so this seems to be a fork" in done.todo
    assert "LAUNCH_BACKEND" not in done.env()
    assert "--ckpt-format" not in done.argv()
    assert "--distributed-backend mccl" in port(script, "musa").todo
    assert "LAUNCH_BACKEND" in port(script, "dtk", "ascend").env()


def parser_with(*declarations, rest=""):
    lines = "".join(f"p.add_argument({one})\n" for one in declarations)
    return f"import argparse\np = argparse.ArgumentParser()\n{lines}args = p.parse_args()\n{rest}"


def test_an_option_that_the_program_rejects_is_not_added(port, tmp_path):
    pack = f'{PACK}add = ["--hip", "--fast"]\nconfidence = "confirmed"\n'
    write(tmp_path, {"p.toml": pack, "site.py": parser_with('"--hip", action="store_true"')})
    assert port("python3 site.py", "rocm", packs=(tmp_path / "p.toml",)).argv()[2:] == ["--hip"]


def test_tuning_adds_no_key_that_the_config_lacks(port, tmp_path):
    write(tmp_path, {"rl.py": HYDRA_PROGRAM, "rl.yaml": "actor_rollout_ref: {actor: {lr: 1}}"})
    done = port("python3 rl.py actor_rollout_ref.actor.lr=2", "ascend", tune=True)
    assert "use_torch_compile" not in done.text


def test_an_option_that_chooses_the_vendor(port, tmp_path):
    options = '"--device-type"', '"--dist-backend", choices=["nccl", "gloo", "mccl"]'
    write(tmp_path, {"own.py": parser_with(*options, rest='args.device_type == "mthreads"')})
    todo = port("python3 own.py", "musa").todo
    assert "--device-type mthreads" in todo
    assert "--dist-backend mccl" in todo
    done = port("python3 own.py --device-type nvidia --dist-backend nccl", "musa")
    assert done.argv()[2:] == ["--device-type", "mthreads", "--dist-backend", "mccl"]
    assert port("python3 own.py --dist-backend gloo", "musa").argv()[-1] == "gloo"
    assert not port("python3 own.py", "rocm").todo


def test_flash_attention_where_ascend_has_none(port, tmp_path):
    write(tmp_path, {"a.py": "import patch, other\n", "patch.py": "import flash_attn\n"})
    write(tmp_path, {"other.py": "def load():\n    import torch_npu\n"})
    assert "imports flash_attn" in port("python3 a.py", "ascend").todo
    write(tmp_path, {"patch.py": "try:\n    import flash_attn\nexcept ImportError:\n    pass\n"})
    assert "flash_attn" not in port("python3 a.py", "ascend").todo
    write(tmp_path, {"b.py": 'go("flash_attention_2")', "requirements.txt": "transformers==4.37.2"})
    assert "Transformers 4.51" in port("python3 b.py", "ascend").todo
    write(tmp_path, {"requirements.txt": "transformers>=4.37"})
    assert "Transformers 4.51" not in port("python3 b.py", "ascend").todo


FUSED = f"{VERL} actor_rollout_ref.model.use_fused_kernels=True"


@pytest.mark.parametrize(
    ("script", "origin", "target", "task"),
    [
        (f"torchrun {MEGATRON}", "cuda", "dtk", "--no-gradient-accumulation-fusion"),
        (f"torchrun {MEGATRON} --spec megatron.core.mamba_specs s", "cuda", "ascend", "--spec"),
        (f"{SLIME} --sglang-mem-fraction-static 0.7", "cuda", "rocm", "to 0.4"),
        ("export VLLM_ATTENTION_BACKEND=FLASHINFER\nvllm serve m", "cuda", "rocm", "FlashInfer"),
        (f"{SERVER} fa3 --sampling-backend flashinfer", "cuda", "ascend", "--sampling-backend"),
        (f"{TRAINER} --optim paged_adamw_8bit", "cuda", "ascend", "bitsandbytes"),
        (f"{FUSED} model_engine=megatron", "cuda", "ascend", "use_fused_kernels to False"),
        ("python3 a.py --device npu:0", "ascend", "cuda", "change it to cuda"),
        ("B=hccl python3 a.py", "ascend", "musa", "change it to mccl"),
    ],
)
def test_a_setting_for_another_device_is_marked(port, script, origin, target, task):
    assert task in port(script, target, origin).todo


def test_what_is_sure_needs_no_person(port):
    done = port(f"torchrun {MEGATRON} --distributed-backend hccl", "cuda", "ascend")
    assert (done.argv()[-1], done.todo) == ("nccl", "")
    done = port(f"export SGLANG_USE_AITER=1\n{SERVER} triton", "cuda", "rocm")
    assert "SGLANG_USE_AITER" not in done.env()
    assert not port(FUSED, "ascend").todo


def test_text_that_only_installs_is_no_program(port):
    assert "torch_npu" not in port('srun bash -c "cd x && pip install -e ."', "ascend").todo
    assert "torch_npu" in port('srun bash -c "trainer --fast"', "ascend").todo


def test_a_wrappers_options_are_not_megatrons(port):
    done = port(f"./bind.sh 0 hipprof --hip-trace python3 {MEGATRON} --site-norm", "cuda", "dtk")
    assert "lacks --site-norm:" in done.todo


def test_a_guarded_export_is_made_once_among_many_branches(port):
    branches = "".join(f'[ "$N{n}" ] && MORE+=" k{n}=1"\n' for n in range(6))
    text = f"""E=${{E:-vllm}}
if [ "$SMALL" ] && [ "$E" != other ]; then exit 1; fi
MORE=
{branches}[ "$E" = other ] && MORE+=" other=1"
{VERL} {ENGINE}=$E $MORE"""
    assert port(text, "ascend").text.count(f"export {RAY_ASCEND}") == 1


def test_packages_from_a_lock_file_are_marked(port):
    assert "locked packages" in port(f"uv run --frozen {VERL}", "rocm").todo
    assert "locked packages" not in port(VERL, "rocm").todo
