import pytest

from transpile.secrets import is_secret_name, mask, secrets_in
from transpile.secrets.python_code import secrets_in_python

SECRET = "Zq81madeUp0000value77"


@pytest.mark.parametrize(
    "name",
    [
        "HF_TOKEN",
        "WANDB_API_KEY",
        "token",
        "--hub_token",
        "--use-wandb-key",
        "+trainer.wandb.api_key",
        "AWS_SECRET_ACCESS_KEY",
        "PGPASSWORD",
        "DB_PASS",
        "apiKey",
        "OPENAI_KEY_2",
    ],
)
def test_secret_names(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "TOKENIZER_MODEL",
        "--tokenizer-type",
        "--max-tokens",
        "--prompt-key",
        "data.response_key",
        "--json-keys",
        "--eos-token",
        "--pad_token_id",
        "--moe-token-dispatcher-type",
        "--calculate-per-token-loss",
        "SSH_KEY_PATH",
        "PWD",
        "MONKEY",
        "",
    ],
)
def test_plain_names(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize(
    "template",
    [
        "export HF_TOKEN=@",
        'export HF_TOKEN="@" OTHER=1',
        "PASSWORD='@' run",
        "KEY=${WANDB_KEY:-@}",
        'x="${HF_TOKEN:=@}/tail"',
        "train --api-key @ --lr 1",
        "train --api-key \\\n  @",
        "train --hub_token=@",
        "train -api-key @",
        "train –api-key @",
        "train --api-kye @",
        "HF_TOKN=@",
        '{"api_key":\n  "@"}',
        'ARGS="--hub_token=@ --lr 1"',
        'ARGS="--hub_token \\"@\\""',
        "train +wandb.api_key=@",
        "mpirun -x HF_TOKEN=@ prog",
        '{"env_vars": {"WANDB_API_KEY": "@"}}',
        "  api_key: @",
        "wandb login @",
        "wandb login --relogin @",
        "git clone https://me:@@example.invalid/x.git",
        "git clone https://@@example.invalid/x.git",
        'curl -H "Authorization: Bearer @"',
        "curl -u me:@ url",
        "sshpass -p @ ssh host",
    ],
)
def test_only_the_secret_is_hidden(template):
    masked = template.replace("@", "***", 1)
    assert mask(template.replace("@", SECRET, 1)) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize("prefix", ["hf_", "sk-", "ghp_"])
def test_known_shapes_need_no_name(prefix):
    assert mask(f"echo {prefix}{SECRET} done") == "echo *** done"


def test_a_quoted_secret_may_hold_blanks_and_dollars():
    assert mask("PASSWORD='two words' x") == "PASSWORD='***' x"
    assert mask("PASSWORD='$ecret'") == "PASSWORD='***'"


@pytest.mark.parametrize(
    "text",
    [
        "export HF_TOKEN=$HF_TOKEN",
        'export HF_TOKEN="${HF_TOKEN:-}"',
        "export HF_TOKEN=$(cat token.txt)",
        'wandb login "$WANDB_API_KEY"',
        "--tokenizer-model tok.model --max-tokens 4096 data.prompt_key=question",
        "--use-auth-token --lr 1",
        "write --api-key (train.py:4)",
        "--use-auth-token is a switch",
        "--task-name task-specific-fine-tuning-2 --dist_url tcp://host:34567",
        "syntax error near unexpected token `fi'",
        "unexpected token 'fi'",
        'os.environ["HF_TOKEN"] = env("HF_TOKEN")',
        '["--use-auth-token", "--lr", "1"]',
        'for key in a b; do echo "$key"; done',
    ],
)
def test_other_text_is_kept(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "template",
    [
        "HF_TOKEN=@\necho x-@",
        "A=@\nB=$A\nrun --api-key ${B}",
        "A=${A:-@}\nwandb login $A",
    ],
)
def test_a_secret_is_followed_to_where_it_has_no_name(template):
    text = template.replace("@", SECRET)
    assert SECRET not in mask(text)
    assert secrets_in(text).mask(f"run gets {SECRET}") == "run gets ***"


def test_a_common_word_is_a_secret_only_behind_its_name():
    secrets = secrets_in("PASSWORD=root\nssh root@host")
    assert secrets.mask_code('password = "root"\n' + " " * 50 + '["ssh", "root@host"]').split() == [
        *("password", "=", '"***"', '["ssh",', '"root@host"]')
    ]


def test_a_secret_is_masked_however_it_is_quoted_again():
    secrets = secrets_in(r'PASSWORD="a\"b{c}\$d9"')
    assert secrets.mask_code(r"""f'a"b{{c}}$d9' "a\"b{c}$d9" """) == """f'***' "***" """


@pytest.mark.parametrize(
    "template",
    [
        'hf_token = "@"',
        'run(["--api-key", *words("@"), "next"])',
        'options = {"--api-key": [f"@"], "--lr": "2e-5"}',
        'options = {"--password=": "@"}',
        'os.environ["HF_TOKEN"] = env("HF_TOKEN", "@")\nx = "next"',
        'x = env("HF_TOKEN", "@")',
        'os.environ.update(HF_TOKEN=env("OTHER", "@"), X="next")',
        'password = args.password or "@"',
        'run(["wandb", "login", "--relogin", "@"])',
        'run(["docker", "login", "-u", "me", "-p", "@"])',
        'run(["docker", "login", "--password-stdin"], stdin=text_input("@\\n"))',
        'run(["curl", *("-u", "me:@")])',
        'run(["mpiexec", *("-genv", "HF_TOKEN"), "@"])',
        'mine = "@"\nrun(["--api-key", *words(mine)])',
        'one = Recipe(mine="@")\nrun([f"--api-key={recipe.mine}"])',
        "x = 1  # was: export HF_TOKEN=@",
        'hf_token = "@" (',
    ],
)
def test_the_secrets_of_a_launcher_are_found_without_its_script(template):
    code = template.replace("@", "madeUp77")
    assert secrets_in_python(code).mask_code(code) == template.replace("@", "***")
