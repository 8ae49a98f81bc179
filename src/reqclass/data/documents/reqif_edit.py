"""Give the objects of a ReqIF file attributes, with the definitions that a tool needs to import them."""

from collections.abc import Mapping
from datetime import UTC, datetime

from lxml import etree

from reqclass.data.documents.archive import Element, add_child, local_name
from reqclass.data.documents.document import Column, Value
from reqclass.errors import UserError
from reqclass.storage import digest

_DATATYPES: dict[type, tuple[str, dict[str, int]]] = {
    str: ("ENUMERATION", {}),
    float: ("REAL", {"MIN": 0, "MAX": 1, "ACCURACY": 10}),
    int: ("INTEGER", {"MIN": 0, "MAX": 2**31 - 1}),
}
_FREE_TEXT = "STRING", {"MAX-LENGTH": 1000}
_XHTML = "http://www.w3.org/1999/xhtml"


def referred(reference: Element | None) -> str:
    return "" if reference is None else (reference.text or "").strip()


def name_of(element: Element) -> str:
    return str(element.get("LONG-NAME") or element.get("IDENTIFIER"))


def definition_of(value: Element) -> str:
    return referred(value.find("{*}DEFINITION/*"))


class Editor:
    """Attributes of an earlier run are found by name, since a tool may have given them new identifiers."""

    def __init__(self, root: Element) -> None:
        self._content = root.find(".//{*}REQ-IF-CONTENT")
        self._known = {each.get("IDENTIFIER"): each for each in root.iterfind(".//*[@IDENTIFIER]")}
        self._now = datetime.now(UTC).isoformat(timespec="seconds")

    def write(self, column: Column, cells: Mapping[Element, Value]) -> None:
        """`cells` is by object. Their types get the attribute even if no object has a value."""
        definitions: dict[str, Element] = {}
        for target, value in cells.items():
            kind = referred(target.find("{*}TYPE/*"))
            if kind not in self._known:
                raise UserError(
                    f"The ReqIF object {target.get('IDENTIFIER')} has a type that is not defined."
                )
            if kind not in definitions:
                definitions[kind] = self._definition(self._known[kind], column)
            self._set(target, definitions[kind], value)

    def _definition(self, kind: Element, column: Column) -> Element:
        attributes = _child(kind, "SPEC-ATTRIBUTES")
        definition = next((each for each in attributes.iterfind("*") if name_of(each) == column.name), None)
        if definition is None:
            family, limits = _FREE_TEXT if column.takes_other_words else _DATATYPES[column.kind]
            datatypes = _child(self._content, "DATATYPES")
            self._content.insert(0, datatypes)
            datatype = self._identified(datatypes, f"DATATYPE-DEFINITION-{family}", column.name, "", limits)
            traits = {"IS-EDITABLE": "true"} | ({"MULTI-VALUED": "false"} if family == "ENUMERATION" else {})
            definition = self._identified(
                attributes, f"ATTRIBUTE-DEFINITION-{family}", column.name, kind.get("IDENTIFIER"), traits
            )
            _refer(add_child(definition, "TYPE"), datatype)
            kind.set("LAST-CHANGE", self._now)
        if local_name(definition).endswith("ENUMERATION"):
            for name in column.classes:
                self._choice(definition, name)
        return definition

    def _choice(self, definition: Element, name: str) -> Element:
        datatype = self._known[referred(definition.find("{*}TYPE/*"))]
        choices = _child(datatype, "SPECIFIED-VALUES")
        choice = next((each for each in choices.iterfind("*") if name_of(each) == name), None)
        if choice is None:
            choice = self._identified(choices, "ENUM-VALUE", name, datatype.get("IDENTIFIER"), {})
            embedded = {"KEY": len(choices) - 1, "OTHER-CONTENT": name}
            add_child(add_child(choice, "PROPERTIES"), "EMBEDDED-VALUE", **embedded)
            datatype.set("LAST-CHANGE", self._now)
        return choice

    def _set(self, target: Element, definition: Element, value: Value) -> None:
        own = definition.get("IDENTIFIER")
        earlier = [each for each in target.iterfind("{*}VALUES/*") if definition_of(each) == own]
        for each in earlier:
            each.getparent().remove(each)
        if earlier or value is not None:
            target.set("LAST-CHANGE", self._now)  # tools go by it when they import over their own objects
        if value is None:
            return
        family = local_name(definition).rpartition("-")[2]
        element = add_child(_child(target, "VALUES"), f"ATTRIBUTE-VALUE-{family}")
        _refer(add_child(element, "DEFINITION"), definition)
        if family == "ENUMERATION":
            _refer(add_child(element, "VALUES"), self._choice(definition, str(value)))
        elif family == "XHTML":
            etree.SubElement(add_child(element, "THE-VALUE"), f"{{{_XHTML}}}div").text = str(value)
        else:
            element.set("THE-VALUE", str(value))

    def _identified(
        self, parent: Element, tag: str, name: str, owner: str, traits: Mapping[str, object]
    ) -> Element:
        """Made once. Its identifier is the same in every run, so that a second import adds no twin."""
        identifier = f"reqclass-{digest([tag, name, owner])[:24]}"
        if identifier not in self._known:
            identity = {"IDENTIFIER": identifier, "LAST-CHANGE": self._now, "LONG-NAME": name}
            self._known[identifier] = add_child(parent, tag, **identity, **traits)
        return self._known[identifier]


def _child(parent: Element, name: str) -> Element:
    found = parent.find(f"{{*}}{name}")
    return add_child(parent, name) if found is None else found


def _refer(parent: Element, target: Element) -> None:
    add_child(parent, f"{local_name(target)}-REF").text = target.get("IDENTIFIER")
