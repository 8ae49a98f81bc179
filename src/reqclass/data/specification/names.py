"""What tools and teams call their columns."""

import re
from typing import Literal

from reqclass.data.specification.table import name_key

Kind = Literal["text", "requirement", "description", "title", "remark", "other"]


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(name_key, names.split(",")))


LABEL = _keys("label")
LIKELY_LABEL = _keys(
    "class, class_, _class_, classification, category, type, kind, requirement type, req type, "
    "requirement class, requirement category, kategorie, klasse, typ, tipo, categoría"
)
OTHER = _keys("id, uid, key, no, nr, #, ref, reference, identifier, issue key, project, priority, status")
OF_TRACKERS = _keys("issue key, issue type, issue id, work item type")
ROW_KIND = _keys(
    "spec-object-type, object type, ie object type, artifact type, item type, work item type, type"
)
HEADING_KINDS = _keys("heading, header, chapter, section, überschrift")

_NEED = "requirement|anforderung(en)?|requisito|requerimiento|exigence|要件|要求|需求"
# The first that fits a name's key decides.
_KINDS: dict[Kind, str] = {
    "text": r"(object|reqif\.|primary|requirement)?text|requirementstatement",
    "title": r"(reqif\.name|summary|title|titel|zusammenfassung|resumen|título|résumé|要約)\d?",
    "description": r"(reqif\.)?(description|beschreibung|descripción|details?|body|texto|説明|内容)",
    "remark": (
        ".*(comment|note|remark|rationale|justification|response|answer|acceptance|verification|test|evidence"
        "|guidance|definition|project|parent|epic|kommentar|bemerkung|antwort|begründung|comentario|respuesta"
        "|(supplier|vendor|bidder|tenderer)(?!requirement)).*"
    ),
    "requirement": rf".{{0,20}}({_NEED})s?(text|description|beschreibung|内容)?|(user)?story|statement",
}


def kind_of(name: str) -> Kind:
    """
    >>> kind_of("Requirement (what you must provide)"), kind_of("Supplier's description"), kind_of("Title 2")
    ('requirement', 'remark', 'title')
    """
    key = name_key(re.sub(r"(?<!field) ?[(\[\n].*", "", name[:200], flags=re.DOTALL))
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, key)), "other")


def names_text(name: str) -> bool:
    return kind_of(name) not in ("remark", "other")
