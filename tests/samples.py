"""Small specifications in every format."""

import csv
import io
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import docx
import openpyxl

from reqclass.experiment.config import compose_request
from reqclass.library import BUNDLED

HEADER = ["ID", "Requirement", "Priority"]
ROWS = [
    ["007", "The till shall print a receipt for every sale in the café.", "high"],
    ["1.10", "Card numbers must be encrypted when they are stored.", "high"],
    ["R-3", "A search shall answer in ≤ 2 s, even at the peak hour.", "low"],
    ["R-4", 'The manager can refund a sale marked "damaged".', "low"],
    ["R-5", "Only signed-in clerks may open the cash drawer.", "high"],
    ["R-6", "The till shall export the day's sales as a spreadsheet.", "low"],
]
TEXTS = [row[1] for row in ROWS]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def save(name, content):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_csv(name, **dialect):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


STARTER = [row for path in sorted((BUNDLED / "data/starter").glob("*.csv")) for row in read_csv(path)]
SHOP = read_csv(BUNDLED / "data/starter/web_shop.csv")


def column(rows, name):
    return [row[name] for row in rows]


def save_records(name, records):
    return save(name, as_csv([list(records[0]), *(each.values() for each in records)]))


def workbook(name, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return Path(name)


def word_file(name, *tables):
    document = docx.Document()
    document.add_heading("Till specification")
    for rows in tables:
        table = document.add_table(len(rows), len(rows[0]))
        for cells, values in zip(table.rows, rows, strict=True):
            for cell, value in zip(cells.cells, values, strict=True):
                cell.text = value
        document.add_paragraph()
    document.save(name)
    return Path(name)


def reqif(bodies):
    """A heading, then an object for each piece of XHTML. The objects are stored in reverse."""
    when = 'LAST-CHANGE="2020-01-01T00:00:00Z"'

    def value(kind, owner, content="", attribute=""):
        reference = f"<ATTRIBUTE-DEFINITION-{kind}-REF>{owner}</ATTRIBUTE-DEFINITION-{kind}-REF>"
        tag = f"ATTRIBUTE-VALUE-{kind}"
        return f"<{tag}{attribute}><DEFINITION>{reference}</DEFINITION>{content}</{tag}>"

    def definition(kind, identifier, name):
        reference = f"<DATATYPE-DEFINITION-{kind}-REF>{kind}</DATATYPE-DEFINITION-{kind}-REF>"
        tag = f"ATTRIBUTE-DEFINITION-{kind}"
        return f'<{tag} IDENTIFIER="{identifier}" LONG-NAME="{name}" {when}><TYPE>{reference}</TYPE></{tag}>'

    values = [("heading", value("STRING", "chapter", attribute=' THE-VALUE="Sales&#10;and refunds"'))]
    values += [("need", value("XHTML", "text", f"<THE-VALUE><x:div>{b}</x:div></THE-VALUE>")) for b in bodies]
    objects = [
        f'<SPEC-OBJECT IDENTIFIER="o{at}" {when}><VALUES>{own}</VALUES>'
        f"<TYPE><SPEC-OBJECT-TYPE-REF>{kind}</SPEC-OBJECT-TYPE-REF></TYPE></SPEC-OBJECT>"
        for at, (kind, own) in enumerate(values)
    ]
    children = "".join(
        f'<SPEC-HIERARCHY IDENTIFIER="h{at}" {when}><OBJECT><SPEC-OBJECT-REF>o{at}</SPEC-OBJECT-REF></OBJECT>'
        "</SPEC-HIERARCHY>"
        for at in range(len(values))
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<REQ-IF xmlns="http://www.omg.org/spec/ReqIF/20110401/reqif.xsd" xmlns:x="http://www.w3.org/1999/xhtml">
<THE-HEADER><REQ-IF-HEADER IDENTIFIER="header"><CREATION-TIME>2020-01-01T00:00:00Z</CREATION-TIME>
<REQ-IF-TOOL-ID>test</REQ-IF-TOOL-ID><REQ-IF-VERSION>1.0</REQ-IF-VERSION><SOURCE-TOOL-ID>test</SOURCE-TOOL-ID>
<TITLE>Till</TITLE></REQ-IF-HEADER></THE-HEADER>
<CORE-CONTENT><REQ-IF-CONTENT><!-- a comment -->
<DATATYPES><DATATYPE-DEFINITION-XHTML IDENTIFIER="XHTML" {when}/>
<DATATYPE-DEFINITION-STRING IDENTIFIER="STRING" MAX-LENGTH="99" {when}/></DATATYPES>
<SPEC-TYPES><SPECIFICATION-TYPE IDENTIFIER="module" {when}/>
<SPEC-OBJECT-TYPE IDENTIFIER="heading" LONG-NAME="Heading" {when}>
<SPEC-ATTRIBUTES>{definition("STRING", "chapter", "ReqIF.ChapterName")}</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE>
<SPEC-OBJECT-TYPE IDENTIFIER="need" LONG-NAME="Need" {when}>
<SPEC-ATTRIBUTES>{definition("XHTML", "text", "ReqIF.Text")}</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE></SPEC-TYPES>
<SPEC-OBJECTS>{"".join(reversed(objects))}</SPEC-OBJECTS>
<SPECIFICATIONS><SPECIFICATION IDENTIFIER="till" {when}>
<TYPE><SPECIFICATION-TYPE-REF>module</SPECIFICATION-TYPE-REF></TYPE><CHILDREN>{children}</CHILDREN>
</SPECIFICATION></SPECIFICATIONS></REQ-IF-CONTENT></CORE-CONTENT></REQ-IF>"""


def zipped(name, parts):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return Path(name)


def in_format(suffix):
    """The sample as spec.SUFFIX."""
    name, xml = f"spec.{suffix}", reqif(map(escape, TEXTS))
    quoted = "\n".join(",".join("'{}'".format(cell.replace("'", "\\'")) for cell in row) for row in ROWS)
    return {
        "csv": lambda: save(name, as_csv([HEADER, *ROWS])),
        "tsv": lambda: save(name, as_csv([HEADER, *ROWS], delimiter="\t")),
        "txt": lambda: save(name, "\n\n".join(TEXTS)),
        "jsonl": lambda: save(name, "\n".join(json.dumps(dict(zip(HEADER, r, strict=True))) for r in ROWS)),
        "arff": lambda: save(
            name,
            "% till\n@relation till\n@attribute ID numeric\n@ATTRIBUTE Requirement string\n"
            f"@attribute Priority {{high,low}}\n@data\n{quoted}\n",
        ),
        "xlsx": lambda: workbook(name, {"Till": [HEADER, *ROWS]}),
        "docx": lambda: word_file(name, [HEADER, *ROWS]),
        "reqif": lambda: save(name, xml),
        "reqifz": lambda: zipped(name, {"till.reqif": xml, "picture.png": b"not really"}),
    }[suffix]()


def method_config(line):
    """For a line such as "method=pe2 method.history=5"."""
    return compose_request("train", line.split()).values["method"]
