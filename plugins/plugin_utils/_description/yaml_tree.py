"""Reads YAML into the tree of `tree.py`, within the size limits. No message quotes the source."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.resolver import BaseResolver

from ...module_utils._core.checks import input_files
from ...module_utils._core.findings import Finding, FindingError
from .._model.place import Place
from .files import Vault, decrypt, read_text
from .tree import MAX_DEPTH, MAX_VALUES, InputList, InputMapping, InputText, items, table, text

PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
NULLS = ("", "~", "null", "Null", "NULL")
TEMPLATE = "{{ }}"  # stands for an unquoted Jinja expression, which YAML reads as nested mappings
UNQUOTED_JINJA = re.compile(r"""[^#'"]*\{[{%]""")
UNKNOWN_ALIAS_TAG = "!day0-unknown-alias"


def load_mapping(path: Path, vault: Vault, findings: list[Finding]) -> InputMapping:
    """Return the one mapping that a file must hold."""
    documents = load_all(path, vault, findings)
    if len(documents) > 1:
        raise FindingError(input_files.YAML_SEVERAL_DOCUMENTS.about(path, count=len(documents)))
    if not documents or not isinstance(documents[0], InputMapping):
        raise FindingError(input_files.YAML_NO_MAPPING.about(path))
    return documents[0]


def load_all(path: Path, vault: Vault, findings: list[Finding]) -> list[Any]:
    """Return the documents of a file that are not empty."""
    return parse_all(read_text(path, vault), str(path), vault, findings)


def parse_all(source: str, file: str, vault: Vault, findings: list[Finding]) -> list[Any]:
    """Return the documents of a text that are not empty. `file` names the text in findings."""

    class Loader(_LimitedComposer):
        top = Place(file)

    try:
        nodes = list(yaml.compose_all(source, Loader=Loader))  # type: ignore[arg-type]
    except yaml.YAMLError as error:
        raise FindingError(_syntax_error(error, source, file)) from None
    builder = _TreeBuilder(vault, findings)
    documents = [builder.build(node, Place(file)) for node in nodes]
    return [document for document in documents if document is not None]


def _syntax_error(error: yaml.YAMLError, source: str, file: str) -> Finding:
    jinja_lines = [number for number, line in enumerate(source.split("\n"), 1) if UNQUOTED_JINJA.match(line)]
    if jinja_lines:
        return input_files.YAML_WITH_JINJA.about(Place(file, jinja_lines[0]), lines=jinja_lines)
    if isinstance(error, yaml.reader.ReaderError):  # a character that YAML forbids
        line = source.count("\n", 0, error.position) + 1
        return input_files.YAML_SYNTAX.about(Place(file, line), problem=error.reason)
    if not isinstance(error, yaml.MarkedYAMLError):
        return input_files.YAML_SYNTAX.about(Place(file, None), problem=type(error).__name__)
    place = Place(file, error.problem_mark.line + 1 if error.problem_mark else None)
    if error.context_mark:
        return input_files.YAML_SYNTAX_IN_CONTEXT.about(
            place, problem=error.problem, context=error.context, context_line=error.context_mark.line + 1
        )
    return input_files.YAML_SYNTAX.about(place, problem=error.problem)


class _LimitedComposer(Composer, BaseResolver):
    """PyYAML's composer, which stops as soon as the input passes a size limit.

    libyaml only parses here. Its own composer has no limits, and very deep nesting would crash the process.
    """

    top: Place

    def __init__(self, source: str) -> None:
        Composer.__init__(self)
        BaseResolver.__init__(self)
        parser: Any = PARSER(source)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event
        self.dispose = parser.dispose
        self.depth = 0
        self.size = 0  # the number of values so far, with every alias counted in full
        self.size_of_anchor: dict[str, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.depth > MAX_DEPTH:
            raise FindingError(input_files.TOO_DEEP.about(self.top, limit=MAX_DEPTH))
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            return self._compose_alias(parent, index, str(event.anchor))
        if event.anchor:  # YAML allows an anchor's name to be used again, and PyYAML does not
            self.anchors.pop(event.anchor, None)
            self.size_of_anchor.pop(event.anchor, None)
        size_before = self.size
        self._count(1)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if event.anchor:
            self.size_of_anchor[event.anchor] = self.size - size_before
        return node

    def _compose_alias(self, parent: yaml.Node | None, index: Any, anchor: str) -> Any:
        if anchor not in self.size_of_anchor:
            # PyYAML's own error would quote the name, which may be a password that starts with `*`.
            return yaml.ScalarNode(UNKNOWN_ALIAS_TAG, "", self.get_event().start_mark)
        self._count(self.size_of_anchor[anchor])
        return super().compose_node(parent, index)

    def _count(self, values: int) -> None:
        self.size += values
        if self.size > MAX_VALUES:
            raise FindingError(input_files.TOO_MANY_VALUES.about(self.top, limit=MAX_VALUES))


class _TreeBuilder:
    """Converts PyYAML's nodes to text, lists and mappings that know their place."""

    def __init__(self, vault: Vault, findings: list[Finding]) -> None:
        self.vault = vault
        self.findings = findings
        self.built: dict[yaml.Node, Any] = {}  # so that an alias is not converted again

    def build(self, node: yaml.Node, place: Place) -> Any:
        if node not in self.built:
            if isinstance(node, yaml.ScalarNode):
                self.built[node] = self._scalar(node, place)
            elif isinstance(node, yaml.SequenceNode):
                self.built[node] = self._list(node, place)
            else:
                self.built[node] = self._mapping(node, place)
        return self.built[node]

    def _scalar(self, node: yaml.ScalarNode, place: Place) -> InputText | None:
        if node.tag == UNKNOWN_ALIAS_TAG:
            raise FindingError(input_files.YAML_UNKNOWN_ALIAS.about(place))
        if node.tag == "!vault":  # a value that stays encrypted is an error only if it is used
            return text(decrypt(node.value, self.vault) or node.value, place)
        if not node.style and node.value in NULLS:
            return None
        return text(node.value, place)

    def _list(self, node: yaml.Node, place: Place) -> InputList:
        result = items((), place)
        for index, item in enumerate(node.value):
            result.append(self.build(item, place.below(index, item.start_mark.line + 1)))
        return result

    def _mapping(self, node: yaml.Node, place: Place) -> InputMapping | InputText:
        result = table({}, place)
        for key_node, value_node in node.value:
            if isinstance(key_node, yaml.MappingNode):
                return text(TEMPLATE, place)
            name = key_node.value if isinstance(key_node, yaml.ScalarNode) else "?"
            below = place.below(name, key_node.start_mark.line + 1)
            if name in result:
                self.findings.append(input_files.YAML_DUPLICATE_KEY.about(below))
            result[text(name, below)] = self.build(value_node, below)
        _apply_merge_key(result)
        return result


def _apply_merge_key(mapping: InputMapping) -> None:
    """Replace the key `<<` with the keys of the mappings that it names. The mapping's own keys win."""
    merged = mapping.pop("<<", None)
    for defaults in merged if isinstance(merged, InputList) else [merged]:
        if isinstance(defaults, InputMapping):
            for key, value in defaults.items():
                mapping.setdefault(key, value)
