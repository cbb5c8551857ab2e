"""The shape of the tree."""

import pytest

from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import children, walk


def find(text, kind):
    return [node for node in walk(parse_text(text)) if isinstance(node, kind)]


def texts(nodes):
    return [node.span.text for node in nodes]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$10", {"name": "1"}),
        ("${10}", {"name": "10"}),
        ("$A\\\nB", {"name": "AB"}),
        ("${#}", {"name": "#"}),
        ("${##}", {"prefix": "#", "name": "#"}),
        ("${#:-1}", {"name": "#", "operator": ":-", "operand": "1"}),
        ("${!#}", {"prefix": "!", "name": "#"}),
        ("${#a[@]}", {"prefix": "#", "name": "a", "index": "[@]"}),
        ("${!a:-b c}", {"prefix": "!", "name": "a", "operator": ":-", "operand": "b c"}),
        ("${a:-}", {"name": "a", "operator": ":-", "operand": ""}),
        ("${a##*/}", {"name": "a", "operator": "##", "operand": "*/"}),
        ("${a/#b}", {"name": "a", "operator": "/#", "operand": "b"}),
        ("${a////_}", {"name": "a", "operator": "//", "operand": "/", "replacement": "_"}),
        ("${a/b/c/d}", {"name": "a", "operator": "/", "operand": "b", "replacement": "c/d"}),
        ("${a: -1}", {"name": "a", "operator": ":", "offset": "-1"}),
        ("${a:b?1:2:3}", {"name": "a", "operator": ":", "offset": "b?1:2", "length": "3"}),
        ("${a@Q}", {"name": "a", "operator": "@Q"}),
    ],
)
def test_parameters(text, expected):
    (param,) = find(text, n.Param)
    found = {key: getattr(param, key) for key in ("prefix", "name", "operator")}
    found = {key: value for key, value in found.items() if value}
    for key in ("index", "operand", "replacement", "offset", "length"):
        if node := getattr(param, key):
            found[key] = node.span.text
    assert found == expected


@pytest.mark.parametrize("text", ["${}", "${a b}", "${a:}", "${#a:-1}", "${a[]}", "${$a}", "`fi`"])
def test_expansions_that_fail_when_they_run(text, bash):
    assert texts(find(text, n.BadExpansion)) == [text]
    assert bash(f"a=1; : {text}").stderr


def test_each_elif_is_a_branch():
    (node,) = find("if a; then b; elif c; then d\nelse e; fi", n.If)
    assert texts(node.branches) == ["if a; then b", "elif c; then d"]
    assert (node.else_keyword.text, node.otherwise.span.text) == ("else", "e")


def test_declaration_keeps_assignments_whole():
    (node,) = find("A=1 export -n B=$x C 'D'=1 >f", n.Declaration)
    assert [type(item) for item in node.items] == [n.Word, n.Assignment, n.Word, n.Word]
    assert texts(children(node)) == ["A=1", "-n", "B=$x", "C", "'D'=1", ">f"]


def test_children_are_in_source_order():
    (node,) = find(">f a[1]=2 b 2>g c", n.Simple)
    assert texts(children(node)) == [">f", "a[1]=2", "b", "2>g", "c"]
    assert texts(children(node.assignments[0])) == ["[1]", "2"]


def test_subscript_is_read_both_ways():
    (index,) = find("${a[i+1]}", n.Subscript)
    assert [type(child) for child in children(index)] == [n.Word, n.Binary]
    assert find("${a[@]}", n.Subscript)[0].every


def test_backticks_have_spans_in_the_real_source():
    assert texts(find("x=`a \\$b \\`c d\\``", n.Simple))[1:] == ["a \\$b \\`c d\\`", "c d"]
    assert [(p.name, p.span.text) for p in find("`a \\$b`", n.Param)] == [("b", "\\$b")]


def test_comment_in_backticks():
    script = parse_text("a `# why` b # end")
    assert [comment.text for comment in script.comments] == ["# why", "# end"]
    assert script.body.commands[0].words[1].parts[0].body.commands == ()


def test_comments_are_not_repeated_when_arithmetic_turns_out_to_be_commands():
    assert texts(parse_text("$(( $(a # one\n) ) )").comments) == ["# one"]


def test_precedence_in_conditions():
    (node,) = find("[[ a || ! b && (c || d) ]]", n.Conditional)
    assert texts(children(node.test)) == ["a", "! b && (c || d)"]
    assert texts(children(node.test.right)) == ["! b", "c || d"]


def test_word_span_leaves_out_a_trailing_continuation():
    assert texts(find("a $b\\\n c\\\n d", n.Word)) == ["a", "$b", "c", "d"]


@pytest.mark.parametrize(
    "text",
    [
        'cat <<E\na \\$b \\" \\\\ \\x "c" \'d\' ~\nE\n',
        "cat <<'E'\n$a \\\n`b`\nE\n",
        "cat <<-E\n\t\ta\n \tb\\\n\tc\n\tE\n",
        "cat <<E\na\\\nE\n E\nE \nE\n",
        "cat <<E\na\\\\\nE\n",
        'cat <<A; cat <<"B"C\n1\nA\n$2\nBC',
        "cat <<''\na\n\n",
        "cat <<E\nE\n",
        "cat <<E\nno end",
    ],
)
def test_heredoc_text(text, bash):
    found = "".join(part.text for doc in find(text, n.Heredoc) for part in doc.parts)
    assert found == bash(text).stdout


def test_walk_enters_heredocs():
    assert texts(find("cat <<-E\n\t$a $(b\n\t$c)\n\tE\n", n.Param)) == ["$a", "$c"]
