from transpile.diagnostics import Diagnostic
from transpile.model.interpret.analysis import analyze
from transpile.rewrite import edits
from transpile.rewrite.edits import Edit, Fix, apply_fixes, rewrite
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import decode
from transpile.syntax.source import Span


def find(source, text):
    start = source.text.index(text)
    return Span(source, start, start + len(text))


def swap(source, *pairs):
    return Fix("swap", tuple(Edit(find(source, old), new) for old, new in pairs), "why")


def rule(old, new):
    return lambda job: [swap(job.script.source, (old, new))] if old in job.script.span.text else []


def test_a_fix_that_collides_is_deferred_whole():
    script = parse_text("one  two # é\nthree\n")
    second = swap(script.source, ("three", "3"), ("tw", "x"))
    done = apply_fixes(script, [swap(script.source, ("two", "2")), second])
    assert (done.script.source.text, done.deferred) == ("one  2 # é\nthree\n", (second,))


def test_a_fix_that_breaks_the_syntax_is_refused_alone():
    job = analyze(parse_text("one\ntwo\nthree\n"))
    done = rewrite(
        job, [rule("one", "1\n1"), rule("two", "'"), rule("two", "2"), rule("three", "(")]
    )
    assert done.source.text == "1\n1\n2\nthree\n"
    assert [(one.line, "would not parse" in one.message) for one in done.diagnostics] == [(3, True)]


def test_bashlex_must_agree(monkeypatch):
    script = parse_text("old\n")
    fix = swap(script.source, ("old", 'A=1 run "a b" \\\n  $(c d) >log; export B="1 2" C'))
    assert apply_fixes(script, [fix]).applied == (fix,)
    monkeypatch.setattr(edits, "_bashlex_words", lambda text: text.split())
    assert "bashlex" in apply_fixes(script, [fix]).refused[0][1]


def test_another_file_is_not_edited():
    done = apply_fixes(parse_text("one\n"), [swap(parse_text("one\n").source, ("one", "1"))])
    assert done.script.source.text == "one\n" and done.refused


def test_messages_lead_back_through_several_passes():
    job = analyze(parse_text("keep\none\n  last\n"))
    done = rewrite(job, [rule("two", "a\nb"), rule("one", "x\ntwo")])
    assert [change.span.line for change in done.changes] == [2, 2]
    assert done.original_span(find(done.source, "b")).text == "one"
    moved = done.relocated(Diagnostic.at("note", find(done.source, "last"), "here"))
    assert (moved.line, moved.column, moved.excerpt) == (3, 3, "  last")


def test_rules_that_never_settle_change_nothing():
    done = rewrite(analyze(parse_text("one\n")), [rule("one", "two"), rule("two", "one")])
    assert (done.source.text, done.changes, done.diagnostics[0].level) == ("one\n", (), "error")


def test_untouched_bytes_survive():
    done = rewrite(analyze(parse(decode(b"# \xff\r\none\r\n", "x"))), [rule("one", "1")])
    assert done.original.encode(done.source.text) == b"# \xff\r\n1\r\n"
