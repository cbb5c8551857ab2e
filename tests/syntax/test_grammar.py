"""The parser accepts and rejects what `bash -n` does."""

import pytest

from transpile.diagnostics import ScriptError
from transpile.syntax.parser import parse_text

VALID = [
    "",
    "# only a comment",
    "a; b & c && d || e | f |& g",
    "a &&\n\n # why\n b |\n c",
    "! a | b; ! ! a; !; time; time -p a | b; ! time a; a | time b",
    "a=1 b+=2 c[1 + 2]=3 d=(x y) e+=([k]=v [2]=) f= cmd g=4",
    "a=(\n  x # one\n  # two\n)\nb=(\n # none\n)",
    "export A=1 B 'C=2' D[1]=2; local -a x=(1 2) y; declare -A m=(['a b']=1)",
    "eval a=(1 2); let b=(1+2)",
    ">out a 2>&1 <in 3<>f >|g &>h &>>i {fd}>j 4<&- <<<k",
    "if a; then b; elif c; then d; else e; fi >out",
    "if (a) then (b) fi; if { a; } then [[ b ]] fi",
    "while a; do b; done; until a\ndo\nb &\ndone <f",
    "for x; do a; done; for x do a; done; for x in; do a; done; for x\nin a do\ndo b; done",
    "for x in a; { b; }; select x in a b; do c; done",
    "for ((i = 0; i < 3; i++)); do a; done; for ((;;)) do a; done; for ((;;)) { a; }",
    "case x in esac; case x in (a|b) c;; d) ;& *) e ;;& (esac) f; esac",
    "case x\nin\n# c\n a)\n # d\n esac",
    "f() { a; }; function g { a; }; function h() (a); a-b.c ()\n{ a; } >f; function i (a)",
    "coproc a b; coproc N { a; }; coproc (a)",
    "((a = 1, b++)); ((a); (b)); ( (a) ); echo $((a); b) $(( (1) + (2) )) $[1 + 2] $(())",
    "[[ a && ! ( -f b || c < d ) ]]; [[\n a == @(b|c d) &&\n e -lt 1\n]]",
    "[[ a =~ ^(b c|d)+[0-9]{2}$ && a =~ x|y && (a =~ b) ]]",
    "echo if then fi { } ]] ! a#b $ $% a$ ?(a|b) !(c)",
    'echo $"a" $\'b\\\'\' "$(echo ")")" "`echo \\"a\\"`" `a \\`b\\``',
    "echo $(case x in a) b;; esac) $(# )\n a) $() <(a) >(b)c",
    "echo a `# why` \\\n b",
    "echo `if` ${} ${a b} ${a.b} ${!} ${#} ${##} ${a:-{} ${a:-'}'} \"${a:-'}'}\"",
    "echo ${a[@]:1:2} ${a: -1} ${#a[*]} ${!a[@]} ${!a*} ${a@Q} ${a//\\//_} ${a[b[1]]}",
    "cat <<A <<-'B' | cat <<\\C\n$a\nA\n\t$(\n\tB\n`\nC\n",
    "x=$(cat <<E\n)\nE\n)",
    "x=$(cat <<E\na\nE)",
    "cat <<E $(a\nb)\nc\nE",
    "cat <<E &&\na\nE\nb",
    "cat <<E\nnever closed $(a",
    "cat <<E",
    "a \\",
    "i\\\nf a; then\\\n b &\\\n& c; fi; A\\\nB=1",
]

INVALID = [
    *(";", "&", "a;;", "a & ;", "a &&", "a |", "| a", "a | ! b", ")", "a )", "a (", "()", "a b()"),
    *("'a", '"a', "`a", "$'a", "$(a", "${a", "$((1", "$[1", "<(a", "a=(b", "a=(b;c)", "a[1"),
    *("echo a=(b)", "a >", "a > ;", "a <<", "a > 2>b", "a > #b", "$(fi)", "$(a;;)", "{ a }", "{ }"),
    *("if a; then fi", "if a; fi", "if a; then b", "if; then a; fi", "fi", "then", "}", "done"),
    *("if a; then b; else fi", "if a; then b; fi c", "x=1 if a; then b; fi", "in", "]]"),
    *("while a; done", "for x in a b do c; done", "for", "for ((a; b)); do c; done"),
    *("case x in a) b", "case x in a b) c;; esac", "case x a) b;; esac", "case x in a) b esac"),
    *("f() a", "f()", "function", "function f", "(a) b", "{ (a) >f }"),
    *("[[ a", "[[ a b ]]", "[[ -f ]]", "[[ a == ]]", "[[ ( a ]]", "[[ a -a b ]]", "[[ a ]]b"),
]


@pytest.mark.parametrize("text", VALID)
def test_accepts(text, bash, check_tree):
    assert bash(text, "-n").returncode == 0
    check_tree(parse_text(text), gaps=True)


@pytest.mark.parametrize("text", INVALID)
def test_rejects(text, bash):
    result = bash(text, "-n")
    assert result.returncode != 0 or result.stderr  # a bad [[ ]] leaves the status at 0
    with pytest.raises(ScriptError):
        parse_text(text)


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ('a\necho "b\nc\n', 2, 6, "this double quote is never closed"),
        ("a\n  if b; then\n c\n", 2, 3, "this `if` is never closed: `fi` is missing"),
        ("if a; then\n b\ndone\n", 1, 1, "this `if` has no `fi` ahead of the `done` on line 3"),
        ("x=$(a\nb\n", 1, 3, "this `$(` is never closed: `)` is missing"),
        ("a\nfi\n", 2, 1, "unexpected `fi`"),
        ("DATA=<path>\n", 1, 12, "expected a word after `>`, found end of line"),
        ("a &&\n\n", 1, 5, "expected a command, found end of file"),
    ],
)
def test_error_names_the_place(text, line, column, message):
    with pytest.raises(ScriptError) as caught:
        parse_text(text, "job.sh")
    assert str(caught.value.diagnostic) == f"job.sh:{line}:{column}: error: {message}"
    assert caught.value.diagnostic.excerpt == text.split("\n")[line - 1]


NESTINGS = [
    ("", "( ", "a", " )", ""),
    ("", "if a; then ", "b", "; fi", ""),
    ("", "case a in a) ", "b", ";; esac", ""),
    ("", "f() { ", "b", "; }", ""),
    ("", 'a "$(', "b", ')"', ""),
    ("", "a=($(", "b", "))", ""),
    ("", "$((", "a", ") )", ""),
    ("", '"${a:-', "b", '}"', ""),
    ("", "! ", "a", "", ""),
    ("((", "(", "1", ")", "))"),
    ("((", "- ", "1", "", "))"),
    ("[[ ", "( ", "a", " )", " ]]"),
    ("`", "( ", "a", " )", "`"),
]


@pytest.mark.parametrize(("head", "opener", "core", "closer", "tail"), NESTINGS)
def test_nesting_has_a_limit(head, opener, core, closer, tail, check_tree):
    check_tree(parse_text(head + opener * 25 + core + closer * 25 + tail))
    with pytest.raises(ScriptError, match="nested too deeply"):
        parse_text(head + opener * 2000 + core + closer * 2000 + tail)


@pytest.mark.parametrize(
    "text",
    [
        "((" + "1+" * 999 + "1))",
        "[[ " + "a && " * 999 + "a ]]",
        "${a[" * 30 + "1" + "]}" * 30,
        "$((a[" * 30 + "1" + "]))" * 30,
    ],
)
def test_trees_too_deep_to_visit_are_refused(text):
    with pytest.raises(ScriptError, match="the limit is"):
        parse_text(text)


@pytest.mark.parametrize("text", ["echo ${a~~}", "a=([1]+=b)", "`echo ${a~}`"])
def test_forms_without_a_node_are_refused(text):
    with pytest.raises(ScriptError, match="not supported"):
        parse_text(text)
