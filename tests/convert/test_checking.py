from transpile.convert import checking
from transpile.verify.results import SandboxUnavailable


def test_without_a_sandbox_it_fails_and_says_so_once(convert, monkeypatch):
    def refuse(*_, **__):
        raise SandboxUnavailable("install bubblewrap")

    monkeypatch.setattr(checking, "verify", refuse)
    status, said = convert({"a.sh": "ls\n", "b.sh": "ls\n"}, ".", "--verify")
    assert (status, said.count("install bubblewrap")) == (1, 1)
