from transpile.driver.convert import output_verification
from transpile.verify.results import SandboxUnavailable


def test_without_a_sandbox_it_fails_and_says_so_once(convert, monkeypatch):
    def refuse(*_, **__):
        raise SandboxUnavailable("install bubblewrap")

    monkeypatch.setattr(output_verification, "verify", refuse)
    status, said = convert({"a.sh": "ls\n", "b.sh": "ls\n"}, ".", "--verify")
    assert (status, said.count("install bubblewrap")) == (1, 1)


def test_a_difference_fails_the_run(convert, monkeypatch):
    assert convert({"a.sh": "python train.py --lr 1e-4\n"}, "a.sh", "--verify")[0] == 0
    real = output_verification.verify

    def with_wrong_rate(original, output, converted_text):
        return real(original, output, converted_text=output.read_text().replace("1e-4", "1e-3"))

    monkeypatch.setattr(output_verification, "verify", with_wrong_rate)
    assert convert({}, "a.sh", "--verify")[0] == 1


def test_a_relinked_call_is_no_difference(convert):
    files = {"run.sh": "bash x.sh a\n", "x.sh": "python train.py $1\n"}
    status, said = convert(files, ".", "--relink", "--verify")
    assert status == 0 and "with those calls kept" in said
