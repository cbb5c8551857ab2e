"""What a click on a line of the original marks in the output."""

import pytest

OPTIONS = "".join(f"  --option-{letter} {number} \\\n" for number, letter in enumerate("abcdefgh"))


def marked(script, text):
    (number,) = [n for n, line in enumerate(script["lines"], 1) if line.strip(" \\") == text]
    links = [link for link in script["output"]["links"] if link[0] <= number <= link[1]]
    least = min((link[1] - link[0] for link in links), default=0)
    numbers = {n for a, b, c, d in links if b - a == least for n in range(c, d + 1)}
    return [script["output"]["lines"][n - 1].strip() for n in sorted(numbers)]


def converted(project, text, *flags):
    project.write(job=text)
    return project.scripts("job.sh", "-o", "out", *flags)["job.sh"]


@pytest.mark.parametrize("target", ["python", "shell"])
@pytest.mark.parametrize("use", ["python a.py $ARGS", 'eval "python a.py $ARGS"'])
def test_an_append_marks_its_option(project, target, use):
    appends = "".join(f'ARGS+=" --option-{letter} {n}"\n' for n, letter in enumerate("abcdefgh"))
    script = converted(project, f'ARGS="--lr 1"\n{appends}{use}\n', "--to", target)
    (line,) = marked(script, 'ARGS+=" --option-f 5"')
    assert "--option-f" in line


def test_a_command_that_is_built_for_eval_marks_the_call(project):
    script = converted(project, f'CMD="mpirun -np $1 \\\n{OPTIONS}  a.out"\neval $CMD\n')
    (line,) = marked(script, "--option-c 2")
    assert "--option-c" in line


def test_a_line_of_a_long_string_marks_its_own_line(project):
    script = converted(project, f'OPTS=" \\\n{OPTIONS}"\npython a.py $OPTS\n', "--to", "shell")
    assert marked(script, "--option-c 2") == ["--option-c 2"]


def test_equal_lines_of_a_here_document_keep_their_order(project):
    text = 'cat > a.json <<END\n"fp16": {\n"on": true,\n"bf16": {\n"on": true\nEND\n'
    script = converted(project, text)
    own = {link[0]: link[2] for link in script["output"]["links"] if link[0] == link[1]}
    assert own[5] == own[4] + 1 == own[3] + 2


def test_keywords_mark_their_block(project):
    script = converted(project, "#!/bin/bash\nif [ -d x ]; then\n  one\nelse\n  two\nfi\nthree\n")
    assert marked(script, "#!/bin/bash") == ["#!/usr/bin/env python3"]
    assert marked(script, "else") == ["else:"]
    first, *_, last = marked(script, "fi")
    assert first.startswith("if ") and "two" in last


def test_a_branch_of_an_option_loop_marks_its_row(project):
    arms = "".join(f"--{name})\n  {name.upper()}=$2\n  shift 2;;\n" for name in ("lr", "out"))
    text = f'while [ $# -gt 0 ]; do\ncase $1 in\n{arms}esac\ndone\ntrain "$LR" "$OUT"\n'
    assert any('"--out"' in line for line in marked(converted(project, text), "OUT=$2"))


def test_a_line_that_a_port_dropped_marks_nothing(project):
    text = "if [ -d x ]; then\n  export CUDA_DEVICE_ORDER=PCI_BUS_ID\n  python a.py --cuda\nfi\n"
    script = converted(project, text, "--accelerator", "ascend")
    assert not any("a.py" in line for line in marked(script, "export CUDA_DEVICE_ORDER=PCI_BUS_ID"))


@pytest.mark.parametrize("target", ["python", "shell"])
def test_in_a_fold_a_line_marks_its_own_recipe(project, target):
    shared = "".join(f'ARGS+=" --shared-{number} on"\n' for number in range(40))
    project.write(
        **{
            f"job_{size}": f'ARGS=""\nARGS+=" --layers {size}"\n{shared}torchrun train.py $ARGS\n'
            for size in (12, 24, 36, 48)
        }
    )
    script = project.scripts("fold", ".", "--to", target)["job_24.sh"]
    (line,) = marked(script, 'ARGS+=" --layers 24"')
    assert "layers=24" in line
    assert all("--shared-7" in line for line in marked(script, 'ARGS+=" --shared-7 on"') or [""])
    assert "torchrun" in marked(script, "torchrun train.py $ARGS")[0]
