from transpile.lint.context import LintContext
from transpile.lint.engine import RuleFinding, _placed, reports_of
from transpile.lint.finding import Finding, Label
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.syntax.parser import parse
from transpile.syntax.reading import read_source
from transpile.syntax.source import Source, Span


def test_a_secret_of_a_sourced_file_is_masked(tmp_path):
    (tmp_path / "keys.sh").write_text("export HF_TOKEN=madeup123\n")
    (tmp_path / "run.sh").write_text(f"source {tmp_path}/keys.sh\nrun $HF_TOKEN\n")
    context = LintContext(analyze(parse(read_source(tmp_path / "run.sh"))), load_rules())
    finding = Finding(context.script.span, "run gets madeup123")
    [report] = reports_of(context, [RuleFinding("rule", "error", finding)])
    assert report.message == "run gets ***"


def test_a_place_in_built_text_is_moved_to_the_files_code():
    script = parse(Source("run.sh", 'true # was --size 3\neval "$RUN --size 3"\n'))
    built = Source("run.sh", "other --size 3")
    finding = Finding(Span(built, 6, 14), "wrong", labels=(Label(Span(built, 0, 5), "here"),))
    placed = _placed(finding, script)
    assert (placed.span.line, placed.span.text, placed.labels) == (2, "--size 3", ())
