from collections.abc import Iterator

from transpile.lint.checks.settings._settings_rules import SettingsFault, settings_rule
from transpile.model.files.named_settings import NamedSettings

_LANGUAGES = {"json": "JSON", "hjson": "JSON", "literal": "JSON", "yaml": "YAML"}


@settings_rule("malformed-settings", "error")
def check(named: NamedSettings) -> Iterator[SettingsFault]:
    """JSON, YAML or a host file that a command names or holds cannot be read.

    Each is parsed as its reader parses it. The Trainer and Ray take strict JSON. DeepSpeed takes
    comments and loose commas, but no key twice. deepspeed wants `HOST slots=N`, and MPICH `HOST:N`.
    It is a warning where the reader is only likely, as for an option of an unknown program.
    """
    kind, document = named.kind, named.document
    if problem := document.problem:
        what = f"the {_LANGUAGES.get(kind.syntax, 'hosts')}"
        if named.option.spelling:
            what += f" for {named.option.spelling}"
        lost_quotes = not named.file and problem.text == "a key has no quotes"
        yield SettingsFault(
            problem.at,
            f"{kind.reader} cannot read {what}: {problem.text}",
            "the shell takes away the quotes that are not escaped" if lost_quotes else "",
            certain=not kind.assumed,
        )
        return
    for keys in document.repeated if kind.unique_keys else ():
        message = f"`{'.'.join(keys)}` occurs twice, which {kind.reader} refuses"
        # A program that loads the JSON itself keeps the last.
        certain = kind.holds == "hosts"
        yield SettingsFault(document.entries[keys].key_at, message, "keep one", certain)
    for keys, entry in document.entries.items():
        if ".".join(keys[:-1]) in kind.only_text and not isinstance(entry.value, str):
            message = f"{kind.reader} refuses `{'.'.join(keys)}`, as its value is not a string"
            yield SettingsFault(entry.key_at, message, "put the value in quotes")
