"""The clean-ups' ids and explanations. The first line of each is its summary."""

RULE_DOCS: dict[str, str] = {
    "clean/shebang": """Add a missing shebang.

A script without one gets `#!/bin/bash`. A bash shebang that stands lower in the header is moved
to the first line, unless it has options, which never applied there.""",
    "clean/backticks": """Write command substitutions as `$( )`.

The escapes that backticks needed are removed. Backticks around a comment or a here-document
stay.""",
    "clean/binding-table": """Fold branches that differ only in constants into a table.

A `case` or `if` that compares one variable with constants, and repeats the same commands with
other devices, cores or names, becomes one branch and an array for each thing that varies. Other
values still take the default branch, or none. Branches that only assign settings stay.""",
    "clean/option-array": """Turn an option string into an array.

A string that is only there to be split into arguments becomes an array with one option a line,
and is passed on as `"${NAME[@]}"`. Values that were split before still are.""",
    "clean/eval-call": """Call a built command without `eval`.

Where the script builds a command and the words that `eval` would find in it are known, it is called
directly. Quoted words become array elements; redirections, pipes and other commands move from the
string to the call. Shell syntax in an input is no longer read, and a warning says so.""",
    "clean/quote": """Quote values where that changes nothing.

A value is quoted if on every path it is one word with no pattern in it, or if it comes from
outside and is joined to other text, as in `--out=$DIR/x`. A value from outside that stands alone
may be a list or empty, and stays as it is.""",
    "clean/indent": """Make indentation regular.

Blocks, array elements and continued lines are indented by the step that the script uses most:
two blanks, four or a tab. Strings, here-documents and scheduler lines are never moved.""",
}
