import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import (
    LauncherRun,
    check_each_run,
    launcher_runs,
)
from transpile.model.launch.batch_jobs import has_directives
from transpile.model.launch.options import variables_in
from transpile.packs.names import NameSet

_READ_BY_RANKS = NameSet(
    (
        *("NCCL_*", "RCCL_*", "HCCL_*", "GLOO_*", "UCX_*", "FI_*", "NVTE_*", "HSA_*", "MIOPEN_*"),
        *("TORCH_*", "PYTORCH_*", "HOROVOD_*", "HF_*", "*_VISIBLE_DEVICES", "OMP_NUM_THREADS"),
        *("CUDA_DEVICE_*", "MASTER_ADDR", "MASTER_PORT", "LD_LIBRARY_PATH", "PYTHONPATH"),
    )
)
_HARMLESS = NameSet(("*DEBUG*", "*_LOG*", "*VERBOS*", "*_SHOW_*", "*WARN*", "*CACHE*", "*_HOME"))
_MOST_NAMED = 4


@rule("mpirun-env-not-forwarded", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An exported setting does not reach the ranks on other hosts.

    Over ssh, Open MPI hands on only `OMPI_*` and the variables named with `-x`. The ranks on
    mpirun's own host get all, so the hosts disagree and may hang. Add `-x NAME` for each.
    It is a hint for settings of logs and caches, and for a search path where other variables are
    handed on.
    """
    if has_directives(context.job):  # a scheduler starts the ranks, with the whole environment
        return iter(())
    return islice(check_each_run(launcher_runs(context, ("mpirun",)), _faults), 1)


def _faults(run: LauncherRun) -> Iterator[Finding]:
    layer, call = run.layer, run.layer.call
    if not _leaves_this_host(run) or layer.open_ended or layer.option("-am", "-tune"):
        return
    given = [o.value.known_start for o in layer.options if o.name == "-x" and o.value]
    exports = call.environment
    # The rest of the command may hand a value on in its own way.
    command = " ".join(str(word) for stage in run.launch.stages for word in stage.words)
    if "" in given or "mca_base_env_list" in command + " ".join(exports):
        return
    mentioned = {name for word in call.words for name in variables_in(word.value)}
    mentioned.update(re.findall(r"\b(\w+)=", command))
    inner = run.launch.call.exports
    missing = {
        name: export.writes[-1].span
        for name, export in exports.items()
        if name in _READ_BY_RANKS and name in run.launch.environment and name not in mentioned
        if export.writes and export.writes[-1].span.source is run.context.source
        if name not in inner or name in call.prefix or inner[name].writes == export.writes
        if not any(fnmatchcase(name, pattern) for pattern in given)
    }
    if missing:
        needed = [name for name in missing if name not in _HARMLESS]
        matters = any(not (given and name.endswith("PATH")) for name in needed)
        names = (needed or list(missing))[:_MOST_NAMED]
        more = f" and {len(missing) - len(names)} more" if len(missing) > len(names) else ""
        yield Finding(
            run.own_span(),
            f"ranks that Open MPI starts on other hosts do not get {', '.join(names)}{more}",
            "add " + " ".join(f"-x {name}" for name in missing),
            tuple(Label(missing[name], "set for this host only") for name in names),
            severity=None if matters else "hint",
        )


def _leaves_this_host(run: LauncherRun) -> bool:
    hosts = run.layer.option("--host")
    if hosts is None or hosts.text is None:
        return bool(hosts or run.topology.host_file)
    names = {entry.partition(":")[0] for entry in hosts.text.split(",")}
    return bool(names - {"localhost", "127.0.0.1"})
