"""The composed keys, and which overrides are errors, are those of real Hydra."""

import runpy
import shlex
import sys

import pytest
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

PROJECT = {
    "app/fit.py": """
        from dataclasses import dataclass, field
        from typing import Any, Optional

        import hydra
        from hydra.core.config_store import ConfigStore

        @dataclass
        class Base:
            steps: int = 1

        @dataclass
        class Schedule:
            warmup: float = 0.1

        @dataclass
        class Loop(Base):
            fast: bool = False
            limit: Optional[int] = None
            schedule: Schedule = field(default_factory=Schedule)

        @dataclass
        class Typed:
            defaults: list[Any] = field(default_factory=lambda: ["_self_", {"loop": "plain"}])
            loop: Any = None

        ConfigStore.instance().store(group="loop", name="plain", node=Loop)
        ConfigStore.instance().store("typed", Typed)
        GOT = []

        @hydra.main(config_path="conf", config_name="fit", version_base=None)
        def main(config):
            GOT.append(config)

        if __name__ == "__main__":
            main()
    """,
    "app/conf/fit.yaml": """
        defaults:
          - base
          - _self_
          - model: small
          - model@teacher: large
          - data: text
          - loop: plain
          - tuning: ${model}_${data}
          - optional site: absent
          - experiment: null
          - callbacks: [save, stop]
          - shared@_global_: paths
        hydra:
          searchpath: [file://extra]
          output_subdir: null
          run: {dir: .}
        seed: 1
        resume: null
        needed: ???
        sizes: [1, {a: 2}]
        empty: {}
        anchor: &anchor {a: 1}
        merged: {<<: *anchor, b: 2}
    """,
    "app/conf/base.yaml": "log: {every: 1, level: info}\nresume: last",
    "app/conf/model/common.yaml": "dropout: 0.1",
    "app/conf/model/small.yaml": """
        defaults: [common, {head: linear}, {../engine@engine: fsdp}, {/engine@_here_: flat}]
        width: 1
    """,
    "app/conf/model/large.yaml": "defaults: [_self_, {head: deep}]\nexperts: 8",
    "app/conf/model/head/linear.yaml": "bias: true",
    "app/conf/model/head/deep.yaml": "layers: 3",
    "app/conf/engine/fsdp.yaml": "offload: false",
    "app/conf/engine/flat.yaml": "compile: false",
    "app/conf/data/text.yaml": "# @package input.text\nlength: 8",
    "app/conf/data/audio.yaml": "rate: 8",
    "app/conf/tuning/small_text.yaml": "lr: 1e-4",
    "app/conf/tuning/small_audio.yaml": "decay: 0",
    "app/conf/tuning/large_text.yaml": "clip: 1",
    "app/conf/experiment/big.yaml": """
        # @package _global_
        defaults:
          - override /model: large
        tag: big
    """,
    "app/conf/callbacks/save.yaml": "save: {every: 1}",
    "app/conf/callbacks/stop.yaml": "stop: {patience: 1}",
    "app/conf/debug/on.yaml": "trace: true",
    "app/other/tiny.yaml": "hydra: {output_subdir: null}\nsize: 1",
    "extra/shared/paths.yaml": "root: /data",
    "more/debug/deep.yaml": "depth: 1",
}
OVERRIDES = """
    seed=2 | sed=2 | +seed=2 | ++seed=2 | ~seed | ~sed | ~seed seed=2 | +new=1 new=2 | +new=1 +new=2
    +resume=a | +needed=a | resume.step=1 | +resume.step=1 | sizes.0=3 | +sizes=[3] | +sizes=3
    empty.a=1 | +empty.a=1 | empty={a:1} | +empty={a:1} empty.a=2 | resume={a:1} resume.a=2
    log={every:2} | log={often:2} | merged.a=2 | root=/x | log.level=debug | +log=1
    model.dropout=0 | model.head.bias=false | model.engine.offload=true | model.compile=true
    model=large | model=large model.experts=2 | model=large model.width=2 | model=huge
    teacher.experts=2 | model@teacher=small | model@student=small | +model@student=small
    model/head=deep model.head.layers=1 | model/head@teacher.head=linear | +model=large
    input.text.length=1 | data.length=1 | data=audio tuning.decay=1 | tuning.decay=1
    experiment=big tag=x | experiment=big model=small | tag=x | callbacks=[stop]
    callbacks=[stop] callbacks.save.every=2 | callbacks=[halt] | ~loop | ~debug
    +debug='"on"' debug.trace=false | debug='"on"' | +debug=deep | -cd more +debug=deep
    loop.steps=2 | loop.steps=2.0 | loop.steps=1e3 | loop.steps=a | loop.steps=1_000 | loop.step=2
    loop.fast=yes | loop.fast=1 | loop.fast=maybe | loop.limit=null | loop.limit=x
    loop.schedule.warmup=1e-3 | loop.schedule.warmup=10% | loop.steps='${seed}'
    --config-name typed loop.steps=2 | --config-name typed seed=2 | --config-name absent
    --config-path other -cn tiny size=2 | --config-path=app/other -cn tiny | -cp other
    --config-path=$PWD/app/other --config-name=tiny.yaml seed=2
"""
CASES = [one.strip() for line in OVERRIDES.strip().splitlines() for one in line.split("|")]


def real_config(arguments, top, monkeypatch):
    """None if Hydra refuses the arguments."""
    words = shlex.split(arguments.replace("$PWD", str(top)))
    quiet = ["hydra/job_logging=none", "hydra/hydra_logging=none"]
    monkeypatch.setattr(sys, "argv", ["fit.py", *words, *quiet])
    monkeypatch.setattr(ConfigStore.instance(), "repo", dict(ConfigStore.instance().repo))
    try:
        return runpy.run_path(str(top / "app/fit.py"), run_name="__main__")["GOT"][0]
    except SystemExit:
        return None


def paths_in(mapping, above=()):
    for name, value in mapping.items():
        yield (*above, name)
        if isinstance(value, dict):
            yield from paths_in(value, (*above, name))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("arguments", ["", *CASES])
def test_an_error_is_reported_where_hydra_stops(arguments, checkout, monkeypatch):
    checkout.write(PROJECT)
    script = f"python app/fit.py {arguments} hydra.verbose=false"
    config = real_config(arguments, checkout.top, monkeypatch)
    errors = [one for one in checkout.kinds(script) if one.startswith("error")]
    assert len(errors) == (config is None)
    if config is not None and "{" not in arguments:
        (command,) = checkout.context(script).hydra_commands
        assert command.is_complete
        ours = {path for path, _ in command.keys.walk()}
        assert ours == set(paths_in(OmegaConf.to_container(config)))


@pytest.mark.parametrize("arguments", ["++steps=2", "++step=2", "+loop.fast=1", "+loop.slow=1"])
def test_a_dataclass_that_the_program_merges_into(arguments, checkout, monkeypatch):
    source = """
        from dataclasses import dataclass, field

        import hydra
        from omegaconf import OmegaConf

        @dataclass
        class Loop:
            fast: bool = False

        @dataclass
        class Settings:
            steps: int = 1
            loop: Loop = field(default_factory=Loop)

        GOT = []

        @hydra.main(version_base=None)
        def main(config):
            schema = OmegaConf.structured(Settings)
            config = OmegaConf.merge(schema, config)
            GOT.append(config)

        main()
    """
    checkout.write({"app/fit.py": source})
    is_refused = real_config(arguments, checkout.top, monkeypatch) is None
    assert checkout.kinds(f"python app/fit.py {arguments}") == ["error unknown-field"] * is_refused
