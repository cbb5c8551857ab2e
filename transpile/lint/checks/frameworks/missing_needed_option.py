from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("missing-needed-option", "error")
def check() -> None:
    """An option is missing that the framework, or another option, needs.

    `--save` needs `--save-interval`, for example, and the job stops at start-up without it. Add the
    missing option. The rule is quiet if the command has words that it cannot see, such as `"$@"`,
    or if the program gives the option a default. Without Megatron-LM's source it is a warning, and
    a hint if an option's value is missing from a command that has options of a fork.
    """
