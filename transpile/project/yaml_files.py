"""Parses YAML into nodes that keep their lines. No tag is ever constructed."""

from pathlib import Path
from typing import NamedTuple

import yaml

from transpile.project.files import Project

LARGEST_YAML = 1 << 20
DEEPEST_YAML = 64
MOST_YAML_NODES = 50_000  # with every alias written out

_LONGEST_NUMBER = 100  # a much longer one may overflow, or be too long for Python to print
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PLAIN_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")]
_MERGE_TAG = "tag:yaml.org,2002:merge"

YamlScalar = str | int | float | bool | None


class YamlError(NamedTuple):
    line: int
    problem: str


class YamlDocument(NamedTuple):
    """The tree has no cycle, and is small and shallow enough to walk recursively."""

    root: yaml.Node | None  # None if the text is empty or broken
    error: YamlError | None = None


class YamlEntry(NamedTuple):
    line: int  # of the key
    value: yaml.Node


def read_yaml(project: Project, file: Path) -> YamlDocument | None:
    """The same document for a whole run. None if the file is unreadable or past the limits."""
    return project.once(_read, file)


def _read(project: Project, file: Path) -> YamlDocument | None:
    data = project.read_bytes(file, LARGEST_YAML + 1)
    return None if data is None else parse_yaml(data)


def parse_yaml(text: str | bytes) -> YamlDocument | None:
    """None if the text is past the limits, or holds several documents."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    try:
        if len(data) > LARGEST_YAML or not _is_within_limits(data):
            return None
        return YamlDocument(yaml.compose(data, _LOADER))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "an anchor occurs twice" if "anchor;" in (error.context or "") else error.problem
        return YamlDocument(None, YamlError(line, problem or "it is not YAML"))
    except yaml.YAMLError:
        return YamlDocument(None, YamlError(1, "it holds characters that YAML does not allow"))


class _Extent(NamedTuple):
    nodes: int
    depth: int


def _is_within_limits(data: bytes) -> bool:
    """Goes by events, since composing a deep tree would overflow the C loader's stack."""
    anchored: dict[str | None, _Extent | None] = {}  # None while the node is still open
    opened: list[tuple[str | None, int]] = []  # each anchor, and the count before its node
    depths = [0]  # of the deepest child so far, for the document and each open node
    count = documents = 0
    for event in yaml.parse(data, _LOADER):
        if isinstance(event, yaml.DocumentStartEvent):
            documents += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            anchored[event.anchor] = None
            opened.append((event.anchor, count))
            depths.append(0)
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            depth = depths.pop() + 1
            anchored[anchor] = _Extent(count - before, depth)
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            if (extent := anchored.get(event.anchor, _Extent(1, 0))) is None:
                return False
            count += extent.nodes
            depths[-1] = max(depths[-1], extent.depth)
        elif isinstance(event, yaml.ScalarEvent):
            count += 1
        if count > MOST_YAML_NODES or len(opened) + depths[-1] > DEEPEST_YAML or documents > 1:
            return False
    return True


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def entries_of(node: yaml.Node | None) -> dict[str, YamlEntry]:
    """A mapping's entries by the text of their keys, with `<<` merged. Empty for other nodes."""
    merged: dict[str, YamlEntry] = {}
    own: dict[str, YamlEntry] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.tag == _MERGE_TAG:
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                merged = entries_of(source) | merged
        elif isinstance(key, yaml.ScalarNode):
            own[key.value] = YamlEntry(line_of(key), value)
    return merged | own


def scalar_of(node: yaml.ScalarNode) -> YamlScalar:
    """As PyYAML types it, so `1e-4` is text. So are dates, unknown tags and huge numbers."""
    if node.tag in _PLAIN_TAGS and len(node.value) <= _LONGEST_NUMBER:
        constructor = yaml.constructor.SafeConstructor()
        try:
            value: YamlScalar = constructor.yaml_constructors[node.tag](constructor, node)
            return value
        except (ValueError, LookupError):  # such as `!!int x`
            pass
    return str(node.value)
