"""A report as one page that loads nothing and runs nothing."""

import base64
from pathlib import Path

import jinja2

from reqclass.analysis.document.blocks import Report, printable


def templates_in(folder: Path) -> jinja2.Environment:
    """They escape every value, and fail on one that is missing."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


_TEMPLATES = templates_in(Path(__file__).parent)
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__.lower()
_TEMPLATES.filters["base64"] = lambda content: base64.b64encode(content).decode()
_TEMPLATES.filters["printable"] = printable


def as_html(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(report=report)
