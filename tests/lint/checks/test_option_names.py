import pytest

from transpile.lint.checks.programs._option_names import nearest_name

DECLARED = """
    --vocab-size --fim-data --lora_alpha --max_update --save_logits --amp --noamp --xla
    --overlap_comm --dataset_path --query-ef-search --learning-rate --batching-cache --batching-size
""".split()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("--chunk-size", None),
        ("--data", None),
        ("--dpo_alpha", None),
        ("--max_duration", None),
        ("--batching-overflow", None),
        ("--logits_save_to", "--save_logits"),
        ("--nouse_tf_amp", "--noamp"),
        ("--use_xla", "--xla"),
        ("--overlap_alltoall", "--overlap_comm"),
        ("--data_path", "--dataset_path"),
        ("--ef-search", "--query-ef-search"),
        ("--lr", "--learning-rate"),
    ],
)
def test_only_a_related_name_is_suggested(written, meant):
    assert nearest_name(written, DECLARED) == meant


def test_a_flag_of_thousands_of_words_has_no_nearest_name():
    assert nearest_name("--zzz" * 5000, DECLARED) is None
