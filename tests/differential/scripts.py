"""Single scripts that mix the shell's constructs."""

from tests.differential.grammar import Grammar

TEXTS, NUMBERS, OPTIONS = ("A", "B", "X_C", "X_D"), ("N", "M"), ("OPTS", "MORE")


class ScriptGrammar(Grammar):
    def __init__(self, seed):
        super().__init__(seed)
        self.functions = []
        self.loops = self.serial = 0
        self.in_function = False

    def name(self):
        return self.pick(*TEXTS)

    def count(self):
        return self.pick(*NUMBERS)

    def options(self):
        return self.pick(*OPTIONS)

    def constant(self):
        return self.pick("a", "b", "7B", "0", "1", "3", "x/y.z", "1e-4", "none")

    def number(self):
        simple = ("1", "2", "7", "-3", "<count>", "$<count>", "${#<name>}", "$#", "${#L[@]}")
        if self.depth > 6:
            return self.pick(*simple)
        operators = ("+", "-", "*", "<", "==", "&&", "||")
        joined = [f"<number> {operator} <number>" for operator in operators]
        return self.pick(*simple, *joined, "(<number>) / 2", "(<number>) % 3", "!(<number>)")

    def expansion(self):
        return self.pick(
            *["$<name>", "${<name>}"] * 3,
            *("$<count>", "$?", "$3", "${L[0]}", "${L[1]}", "$((<number>))", "${#<name>}"),
            *("${<name>:-<constant>}", "${<name>-<constant>}", "${<name>:+<constant>}"),
            *("${<name>+<constant>}", "${<name>%.*}", "${<name>#*/}", "${<name>/a/q}"),
            *("${<name>:1:2}", "${<name>^^}", "${1:-<constant>}", "${3-<constant>}"),
            *("$(echo $<name>)", '$(basename "$<name>")', "$(echo $<name> | cut -d/ -f1)"),
        )

    def word(self):
        return self.pick(
            *("<constant>", "<expansion>", '"<expansion>"', "--k=<expansion>", '"<expansion> z"'),
            *("$1", '"$2"', "$2", "$@", '"$@"', '"$*"', "$<options>", "''", "$GIVEN", "$UNSET"),
            *('"${L[@]}"', "${L[@]}", '"${L[@]:1}"', "<expansion>'q r'", "{p,q}<constant>"),
        )

    def value(self):
        return self.pick(
            *("<constant>", "<constant>", "", '"a b"', "<expansion>", "$1", '"<expansion>/w"'),
            *("$(train <constant>|wc -l)", "$(<simple>)", "${UNSET:=<constant>}"),
        )

    def test(self):
        operand = self.pick("$<name>", '"$<name>"', '"$1"', "$2", "$<count>", "$GIVEN")
        return self.pick(
            *(f"[ {operand} = <constant> ]", f"[ {operand} != <constant> ]", f"[ -z {operand} ]"),
            *(f"[ -n {operand} ]", f"[ ! -z {operand} ]", f"[ {operand} -gt 1 ]", f"[ {operand} ]"),
            *(f"[ ! {operand} -eq 1 ]", f"[ ! -f {operand} ]", f"[[ {operand} == a* ]]"),
            *(
                f"[[ -z {operand} || $<count> -lt 2 ]]",
                "[[ -v <name> ]]",
                f"[[ {operand} ]]",
                "(( <number> ))",
            ),
            *(f'[ {operand} = a -o "$<name>" = b ]', "train fail", "train <word>", "! train fail"),
            *("true", "false", "<name>=$(train fail)", "<call>"),
        )

    def call(self):
        return self.pick(*self.functions, "train") + self.pick("", " <word>", " <word> <word>")

    def simple(self):
        return self.pick("train <word> <word>", "train fail", "echo s <word>", "<call>")

    def assignment(self):
        return self.pick(
            *["<name>=<value>"] * 4,
            *("export X_C=<value>", "export X_D", "unset <name>", "<name>+=<constant>"),
            *("<count>=$((<number>))", "<count>=4", "((<count>++))", "((<count> += <number>))"),
            *('<options>="--a <expansion> --b 1 --c"', '<options>+=" --d $<name>"', "<options>="),
            *('OPTS="$OPTS $MORE --e"', "L=(<word> <word>)", "L+=(<word>)", "L[0]=<value>"),
            *("shift", "set -- <word> <word>", "read <name> <name> <<< <value>''"),
        )

    def statement(self):
        leaves = ["<assignment>"] * 6 + ["<simple>"] * 4
        leaves += ["X_C=<value> train <word>", "<simple> >> out", "<simple> | cat", "set -e"]
        leaves += ["<test> && <simple>", "<test> || <assignment>", "<test>", "set -o pipefail"]
        leaves += ["<test> && <assignment> || <simple>", "<test> && <test> && <simple>", "set +e"]
        leaves += ["<test> && break", "<test> && continue"] * bool(self.loops)
        leaves += ["<test> && return <count_of>", "return"] * self.in_function
        leaves += ["<test> || exit <count_of>", 'C="train $OPTS $<count>"; $C']
        if self.depth > 4:
            return self.pick(*leaves)
        return self.pick(
            *leaves,
            *["if <test>; then\n<block>\nfi", "if <test>; then\n<block>\nelse\n<block>\nfi"] * 2,
            "if <test>; then\n<block>\nelif <test>; then\n<block>\nfi",
            "case <word> in\na|b) <block>;;\n7*) <block>;;\n*) <block>;;\nesac",
            "case $<name> in\na) A=1; N=2;;\nb) A=x; N=3;;\nesac",
            *("<loop>", "<loop>", "<apart>", "{ <block>\n}", "{ <block>\n} >> out"),
        )

    def count_of(self):
        return self.pick("", "0", "2", "$?")

    def block(self):
        return "\n".join(self.pick("<statement>") for _ in range(self.random.randint(1, 3)))

    def apart(self):
        loops, self.loops = self.loops, 0
        text = self.pick("( <block>\n)", "{ <block>\n} | cat", "( <block>\n) & wait $!")
        self.loops = loops
        return text

    def loop(self):
        self.loops += 1
        self.serial += 1
        k = f"k{self.serial}"
        text = self.pick(
            "for <name> in <word> <word>; do\n<block>\ndone",
            "for <count> in 1 2; do\n<block>\ndone",
            f"for (({k} = 0; {k} < 2; {k}++)); do\ntrain ${k}\n<block>\ndone",
            f"{k}=0; while [ ${k} -lt 2 ]; do\n{k}=$(({k} + 1))\n<block>\ndone",
            "while read <name>; do\n<block>\ndone <<< $'a\\nb'",
        )
        self.loops -= 1
        return text

    def script(self):
        lines = [self.pick("N=2; M=0; L=(p)", "N=1; M=5; A=a; B=b; L=()", "L=(); N=$#; M=3")]
        lines += [self.pick("", "", "", "", "set -u; A=a; B=; X_C=; X_D=; OPTS=; MORE=")]
        lines += [self.pick("", "", "", "trap 'train exit $? $A' EXIT")]
        for name in ("f", "g")[: self.random.randint(0, 2)]:
            self.in_function = True
            local = self.pick("", "local A=$1\n", "local B\n", "local N=1 X_C=<constant>\n")
            lines.append(self.pick(f"{name}() {{\n{local}<block>\n}}"))
            self.in_function = False
            self.functions.append(name)
        lines += [self.pick("<statement>") for _ in range(self.random.randint(3, 8))]
        return "\n".join([*lines, self.pick("<statement>", 'train "$A" $B $N $OPTS $?'), ""])
