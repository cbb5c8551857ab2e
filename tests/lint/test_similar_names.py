import pytest

from transpile.lint.similar_names import is_misspelling, likeness


@pytest.mark.parametrize(
    "pair",
    [
        "CORPUS corpus",
        "CKPT_DIR CKPTS_DIR",
        "command commad",
        "BATCH_MICRO MICRO_BATCH",
        "NNODES NUM_NODES",
    ],
)
def test_misspellings(pair):
    assert is_misspelling(*pair.split())


@pytest.mark.parametrize("pair", ["TP PP", "MIN_LR MAX_LR", "STAGE1 STAGE2", "LR MIN_LR", "_ X"])
def test_different_names(pair):
    assert not is_misspelling(*pair.split())


def test_likeness_counts_abbreviations():
    assert likeness("CKPT_DIR", "CHECKPOINT_DIR") == 1
    assert likeness("CKPT_DIR", "CKPT_PATH") == 0.5


def test_in_a_short_word_only_a_swap_is_a_slip():
    assert is_misspelling("data_dri", "data_dir")
    assert not is_misspelling("num_gpu", "num_npu")
