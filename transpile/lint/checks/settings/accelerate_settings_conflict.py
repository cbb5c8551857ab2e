from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.settings._settings_rules import SettingsFault, placed
from transpile.model.files.named_settings import NamedSettings
from transpile.model.launch.layers import Layer

# What accelerate wants to find in the DeepSpeed file alone, once there is one.
_IN_DEEPSPEED_FILE = (
    "gradient_accumulation_steps",
    "gradient_clipping",
    "offload_optimizer_device",
    "offload_optimizer_nvme_path",
    "offload_param_device",
    "offload_param_nvme_path",
    "zero3_save_16bit_model",
    "zero_stage",
)


@rule("accelerate-settings-conflict", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """accelerate refuses its configuration file, together with the command's options.

    The file needs a `distributed_type`, and one of the two must give the process count. Beside a
    `deepspeed_config_file`, the ZeRO stage, precision, accumulation and the like belong in that
    file alone.
    """
    for launch in context.launches:
        for layer in launch.launchers:
            named = context.settings_of(launch).of(layer, "options")
            if layer.spec.id == "accelerate" and named and named.document.complete:
                yield from placed(context, launch, named, _faults(named, layer))


def _faults(named: NamedSettings, layer: Layer) -> Iterator[SettingsFault]:
    document = named.document
    if document.value("compute_environment") not in (None, "LOCAL_MACHINE"):
        return
    if (kind := document.entry("distributed_type")) is None:
        yield SettingsFault(0, "accelerate needs a distributed_type", "add one", certain=False)
        return
    if not kind.is_known or kind.value in ("NO", False) or layer.open_ended:
        return
    if not (document.entry("num_processes") or layer.option("--num-processes")):
        message = "neither the file nor the command gives accelerate a process count"
        yield SettingsFault(kind.key_at, message, "pass --num_processes")
    if kind.value != "DEEPSPEED" or not document.value("deepspeed_config.deepspeed_config_file"):
        return
    keys = [f"deepspeed_config.{key}" for key in _IN_DEEPSPEED_FILE]
    if document.value("mixed_precision") is not None and not layer.option("--mixed-precision"):
        keys.append("mixed_precision")
    if given := {key.rpartition(".")[2]: entry for key in keys if (entry := document.entry(key))}:
        message = f"beside deepspeed_config_file, accelerate refuses {', '.join(given)}"
        first = min(entry.key_at for entry in given.values())
        yield SettingsFault(first, message, "set that in the DeepSpeed file alone")
