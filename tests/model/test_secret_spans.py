"""Every `HIDE...` is a made-up secret, and every `show...` is harmless."""

import json
import re

import pytest

from transpile import api
from transpile.driver.files.script_search import InputScript
from transpile.driver.lint_batch import LintTask, lint
from transpile.emit.header import without_helpers
from transpile.emit.python.module import PythonOptions, emit_python
from transpile.model.interpret.analysis import analyze
from transpile.model.secret_spans import secrets_of
from transpile.secrets import secrets_in
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import read_source

# The text alone gives these away, so they are masked in a script that does not parse too.
IN_TEXT = [
    "train --password the@HIDE show1",
    "A=HIDEme; B=$A; train --api-key ${B} --name show1",
    'MINE="${1:-HIDE1x}"; export HF_TOKEN="$MINE"; train',
    ': "${WANDB_API_KEY:=HIDEme}"; train',
    "declare -rx DB_PASSWORD='HIDE one two'; train show1",
    "export PGPASSWORD=HIDE\\$1\\!x; train",
    "export SMTP_PASS=$'HIDE\\x21'; train",
    "export HF_TOKEN=$(echo HIDE1x | base64 -d); train",
    "export DEEPSEEK_KEY=HIDE1a2b3c4d5e RUN_KEY=show1a2b; train",
    "export TOKEN_FOR_UPLOADS=HIDE1a2b3c4d5e TOKEN_FILE=show1a2b3c4d5e; train",
    "API_KEYS=(HIDE1a2b3c4d5e 'HIDE2a2b3c4d5e'); train ${API_KEYS[0]}",
    "ARGS=(--lr show1\n  --hf_token HIDEme\n  --seed show2)\ntrain ${ARGS[@]}",
    'OPTS="--wandb-api-key HIDEme --input-key show1"\nOPTS+=" --password=HIDEyou"\ntrain $OPTS',
    "train --model_args pretrained=show1,api_key=HIDEme,dtype=show2",
    "train ++trainer.wandb.api_key=HIDEme data.tools_key=show1 +reward.group_key=show2a",
    """train --env '{"HF_TOKEN": "HIDEme", "pad_token": "show1", "name": "show2"}'""",
    'train --env "{\\"client_secret\\":\\"HIDEme\\",\\"name\\":\\"show1\\"}"',
    "train --db postgresql://show1:HIDEme@show2:5432/show3",
    "train --url 'https://show1/a?access_token=HIDEme&page=show2'",
    "train --url 'https://show1/a?X-Amz-Signature=HIDE1a2b3c4d5e&page=show2'",
    "train --notify https://show1.example/api/webhooks/12/HIDE1a2b3c4d5e",
    "pip install git+https://oauth2:HIDEme@show1/a.git",
    'U=show1 P=HIDEme; train "https://$U:$P@show2"',
    "curl -H 'Authorization: Bearer HIDEme' -H 'Accept: show1' show2",
    'curl --header "PRIVATE-TOKEN: HIDE1a2b3c4d5e" -u show1:HIDEme show2',
    "cat > c.yaml <<E\nwandb:\n  project: show1\n  api_key: HIDEme  # ours\nE\ntrain",
    "cat > c.ini <<'E'\naws_secret_access_key = HIDE/a+b1\nregion = show1\nE\ntrain",
    'python - <<E\nlogin(token="HIDEme")\nload("show1", token=os.environ["show2"])\nE',
    """python -c "import wandb; wandb.login(key='HIDE1a2b3c4d5e')" show1""",
    "echo 'machine show1 login show2 password HIDEme' > ~/.netrc; train",
    "cat > k <<E\n-----BEGIN RSA PRIVATE KEY-----\nHIDE1a2b\nHIDE2c3d==\n-----END\nE\ntrain show1",
    "# wandb login HIDEme\n# my token is: see show1\n# password: HIDEyou\ntrain",
    "wandb login --host show1 HIDEme && train show2",
    "hf auth login --token HIDEme --add-to-git-credential; vault login HIDE1a2b3c4d5e",
    "az login -u show1 -p HIDEme; mkdir -p show2; ssh -p 22 show3",
    "printf '%s' HIDEme | helm registry login show1 --password-stdin",
    "docker login show1 --password-stdin <<< HIDEme",
    "mysql -u show1 -pHIDEme show2; redis-cli -h show3 -a HIDEyou",
    "npm config set //show1/:_authToken HIDE1x",
    'ssh show1 "export HF_TOKEN=HIDEme; train show2"',
    "docker run -e OPENAI_API_KEY=HIDEme -e HF_TOKEN -e MODEL=show1 show2",
    "#SBATCH --export=ALL,HF_TOKEN=HIDEme,MODE=show1\ntrain",
    "unused() { train --api-key HIDEme; }\nif false; then PASSWORD=HIDEyou; fi",
    "export HF_TOKEN=HIDE1x  # HIDE1x ends in May\ntrain x-HIDE1x",
]
BY_VALUE = [
    'sign_in() { wandb login "$1"; }\nsign_in HIDEme\ntrain show1',
    "FLAG=--api-key; train $FLAG HIDEme show1",
    "for one in HIDEme HIDEyou; do train --hf-token $one show1; done",
    "for API_KEY in HIDEme HIDEyou; do train $API_KEY; done",
    "ARGS=(--password); ARGS+=(HIDEme); train ${ARGS[@]} show1",
    'CMD="wandb login"; CMD="$CMD HIDEme"; eval "$CMD"; train show1',
    'set -- "HIDE one"; train --password "$1" show1',
    'declare -A OF=([a]=HIDEme); train --token "${OF[a]}"',
    "use() { export HF_TOKEN=$2; }\nif [ -d x ]; then use show1 HIDE1; else use a HIDE2; fi\ntrain",
    'USER_AND_MORE=show1:HIDEme; curl -u "$USER_AND_MORE" show2',
    'put() { echo "$1" | docker login --password-stdin; }; put HIDEme',
    'SECRET="HIDE one\nHIDE two"; train show1',
]
ORDINARY = [
    'while [ $# -gt 0 ]; do key="$1"; case $key in --token) T=$2;; --lr) L=$2;; esac; shift; done',
    'KEY="${ARG%%=*}"; VALUE="${ARG#*=}"; [[ "$KEY" == "MODEL_ARGS" ]] && train "$VALUE"',
    'export HF_TOKEN=$HF_TOKEN WANDB_API_KEY="${WANDB_API_KEY:?set it first}"',
    'export HF_TOKEN="$(cat "$HOME/.hf/token")" API_KEY=`cat key.txt`',
    "export GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/sa.json SSH_KEY=$HOME/.ssh/id_ed25519",
    'export HF_TOKEN="<your token>" WANDB_API_KEY=YOUR_WANDB_API_KEY OPENAI_API_KEY=EMPTY',
    "NUM_TOKEN=157286400000 LR_DECAY_TOKEN=157286400000 OLD_PWD=$PWD PASS=1",
    "train --tokenizer-type Llama3Tokenizer --eos_token '<|im_end|>' --think_end_token '</think>'",
    'train --metadata-key metadata --tb_event_key "lm-loss/lm loss" --use_auth_token True',
    "train --use-auth-token --lr 1e-4 --dist-url tcp://node01:29500 --rdzv-id 1a2b3c4d5e6f7a8b",
    'echo "no token: set HF_TOKEN first"; echo "usage: KEY=VALUE --api-key KEY [--token TOKEN]"',
    'read -s -p "Password: " PASSWORD; echo "the password is set"',
    "# --hf-token TOKEN   Hugging Face token\n# run wandb login first, or give --api-key to it",
    """grep -o '"password":"[^"]*"' f | sed 's/token=.*/x/'""",
    "grep 'API_KEY='|cut -d= -f2; grep 'token=' f; IMG_CONTEXT_TOKEN=ctx2048x",
    "mpirun -x HF_TOKEN python train.py; bash --login -c train; git clone git@host:a/b.git",
    "docker build --secret id=HF_TOKEN,env=HF_TOKEN .",
    'for token in $LIST; do [ "$token" = "last" ] && train "$token"; done',
]


def assert_masked(shown, written):
    assert "HIDE" not in shown
    assert re.findall(r"show\d", shown) == re.findall(r"show\d", written)


@pytest.mark.parametrize("text", IN_TEXT + BY_VALUE)
def test_a_script_and_its_launcher_show_all_but_the_secrets(text):
    job = analyze(parse_text(text))
    launcher = without_helpers(emit_python(job, PythonOptions()).code)
    for code in (text, launcher):
        shown = secrets_of(job).mask_code(code)
        assert_masked(shown, code)
        assert shown.count("\n") == code.count("\n")


@pytest.mark.parametrize("text", IN_TEXT + BY_VALUE)
def test_inspect_shows_no_secret(text):
    job = api.parse(text.replace("train", "python train.py").encode())
    assert "HIDE" not in json.dumps([job.as_data(), list(job.as_lines())])


@pytest.mark.parametrize("text", IN_TEXT)
def test_text_that_does_not_parse_is_masked(text):
    text = f"if (\n{text}\n'"
    assert_masked(secrets_in(text).mask_code(text), text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_is_not_masked(text):
    assert secrets_of(analyze(parse_text(text))).mask_code(text) == text


def test_a_secret_is_masked_in_the_file_that_spells_it(tmp_path):
    (tmp_path / "site.sh").write_text("MINE=HIDEme\nMODEL=show1\n")
    (tmp_path / "run.sh").write_text(f"source {tmp_path}/site.sh\nwandb login $MINE\n")
    secrets = secrets_of(analyze(parse(read_source(tmp_path / "run.sh"))))
    assert secrets.mask_code("MINE=HIDEme\nMODEL=show1\n") == "MINE=***\nMODEL=show1\n"


@pytest.mark.parametrize("text", ['python t.py "$@" $MINE', 'wandb login "$2"; python t.py "$2"'])
def test_inspect_masks_what_it_is_given(text):
    job = api.parse(text.encode(), args=["--token", "HIDEme"], env={"MINE": "hf_" + "HIDE" * 5})
    shown = json.dumps(job.as_data())
    assert "***" in shown and "HIDE" not in shown


def test_a_common_word_is_masked_only_where_it_is_the_secret():
    text = "PASSWORD=root\npython train.py --user root --second $PASSWORD"
    assert secrets_of(analyze(parse_text(text))).mask_code(text) == text.replace("=root", "=***")
    [stage] = api.parse(text.encode()).as_data()["launches"][0]["stages"]
    assert stage["argv"][2:] == ["--user", "root", "--second", "***"]


@pytest.mark.parametrize(
    "text",
    [
        'up() { wandb login "$1"; }\nup HIDEme; python t.py --lr 1 --lr 2\n',
        "MINE=HIDEme )\nwandb login $MINE\n",
        "train --api-key \\\n  HIDEme )\n",
        'export HF_TOKEN="HIDEme\ntrain\n',
    ],
)
def test_what_lint_returns_holds_no_secret(text):
    linted = lint(LintTask(InputScript.from_stdin(text.encode())))
    assert any("***" in "".join(one.place.excerpt) for one in linted.reports)
    assert "HIDE" not in repr([linted.reports, linted.notes])
