"""What tools and teams call their columns."""

from reqclass.data.specification.table import name_key


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(name_key, names.split(",")))


# These hold the requirement whenever they hold anything.
CERTAIN_TEXT = _keys("text, object text, reqif.text, primary text, requirement text, requirement statement")
SUMMARY, DESCRIPTION = _keys("summary, title, zusammenfassung"), _keys("description, beschreibung")
LIKELY_TEXT = (
    CERTAIN_TEXT
    | SUMMARY
    | DESCRIPTION
    | _keys(
        "requirement, requirements, requirement description, user story, story, statement, specification, "
        "anforderung, anforderungen, anforderungstext, requisito, descripción, texto, exigence, eis, "
        "要件, 要求"
    )
)
# Parts of the names of columns that talk about a requirement.
REMARKS = (
    "comment note remark rationale justification response answer acceptance verification evidence guidance "
    "definition kommentar bemerkung antwort begründung comentario respuesta"
)
LABEL = _keys("label")
LIKELY_LABEL = _keys(
    "class, class_, _class_, classification, category, type, kind, requirement type, req type, "
    "requirement class, "
    "requirement category, kategorie, klasse, typ, tipo, categoría"
)
OTHER = _keys("id, uid, key, no, nr, #, ref, reference, identifier, issue key, project, priority, status")
ROW_KIND = _keys(
    "spec-object-type, object type, ie object type, artifact type, item type, work item type, type"
)
HEADING_KINDS = _keys("heading, header, chapter, section, überschrift")
