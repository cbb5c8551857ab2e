import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, shell, shown
from transpile.emit.python.runtime.arrays import hash_order, item, items_from, set_item, shift


def test_elements_and_slices():
    cases = []
    for index in range(-5, 6):
        cases.append((f'printf %s "${{a[{index}]}}"', item([1, 2, 3], index)))
        cases.append((f'show "${{a[@]: {index}}}"', shown(items_from([1, 2, 3], index))))
        cases.append((f'show "${{a[@]: {index}:2}}"', shown(items_from([1, 2, 3], index, 2))))
        argv = ["1", "2", "3"]
        status = shift(argv, index)
        cases.append((f'set -- 1 2 3; shift {index}; show $? "$@"', shown([status, *argv])))
    assert_like_bash(cases, "a=(1 2 3)")


def test_set_item_leaves_gaps():
    items = ["a"]
    set_item(items, 1, "b")
    set_item(items, -2, "c")
    assert items == ["c", "b"]
    set_item(items, 3, "d")
    assert items == ["c", "b", None, "d"]
    with pytest.raises(ValueError, match="subscript"):
        set_item(items, -5, "e")


@pytest.mark.parametrize("count", [0, 300, 2100])
def test_hash_order(count):
    keys = ["small", "base", "large", "模型", *(f"node{index}" for index in range(count))]
    code = f'declare -A a; for key in {shell(*keys)}; do a[$key]=1; done; show "${{!a[@]}}"'
    assert_like_bash([(code, shown(hash_order(dict.fromkeys(keys))))])
