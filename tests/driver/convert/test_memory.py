"""A batch frees each script's model as it goes, without a search for cycles."""

import gc

from transpile.driver.convert.options import Options
from transpile.driver.convert.translation import translate
from transpile.driver.files.script_search import find_scripts
from transpile.emit.python.tree import ExprNode
from transpile.model.job import Call


def test_a_translation_leaves_no_model_in_a_cycle(tmp_path):
    (tmp_path / "lib.sh").write_text("prepare() { SIZE=2; }\n")
    (tmp_path / "job.sh").write_text("source ./lib.sh\nprepare\ntorchrun t.py --size ${SIZE%.*}\n")
    scripts, _ = find_scripts([tmp_path / "job.sh"])
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        (translation,) = translate(scripts, Options("python"))
        gc.collect()
        left = [one for one in gc.garbage if isinstance(one, Call | ExprNode)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert translation.code and left == []
