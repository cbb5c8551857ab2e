from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("framework-under-wrong-launcher", "warning")
def check() -> None:
    """The program does not get its ranks in the way that this launcher gives them.

    Under bare mpirun or srun, each Megatron-LM process believes that it is alone. verl's SFT
    trainer needs torchrun's variables, while its PPO driver must start only once. DeepSpeed stops
    when mpirun starts torchrun. Use the launcher that the message names.
    """
