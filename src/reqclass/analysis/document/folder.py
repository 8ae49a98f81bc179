"""Write a report's files, over those that the same command wrote earlier and no others."""

import re
from collections.abc import Iterator
from pathlib import Path

from reqclass.analysis.document.blocks import Figure, Report, Table
from reqclass.analysis.document.html import as_html
from reqclass.analysis.document.latex import as_latex
from reqclass.analysis.document.markdown import as_markdown
from reqclass.data.tables import write_table
from reqclass.errors import UserError
from reqclass.storage import atomically

PAGE, _MARKDOWN = "report.html", "report.md"
_OWN_NAME = re.compile(r"report\.(html|md)|tables/[\w-]+\.(csv|tex)|figures/[\w-]+\.svg")


def check_free(folder: Path, command: str, names: tuple[str, ...] = (PAGE, _MARKDOWN)) -> None:
    for path in (folder, folder / "tables", folder / "figures", *folder.parents):
        if path.is_file():
            raise UserError(f"{path} is a file, and the report needs a folder there.")
    for name in sorted(set(names) - earlier_files(folder, command)):
        if (folder / name).exists():
            raise UserError(
                f"{folder / name} exists, and is not from reqclass {command}. Name another folder."
            )


def write_report(report: Report, folder: Path, command: str) -> None:
    files = dict(_files(report))
    check_free(folder, command, tuple(files))
    earlier, listing = earlier_files(folder, command), _listing(folder, command)
    _write(listing, "\n".join(sorted({*earlier, *files})))  # so that an interrupted one can be replaced
    for name, content in files.items():
        _write(folder / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    _write(listing, "\n".join(sorted(files)))


def _files(report: Report) -> Iterator[tuple[str, str | bytes | Table]]:
    for block in report.blocks:
        if isinstance(block, Figure):
            yield f"figures/{block.name}.svg", block.svg
        elif isinstance(block, Table):
            yield f"tables/{block.name}.csv", block
            if not block.is_appendix:
                yield f"tables/{block.name}.tex", as_latex(block)
    yield _MARKDOWN, as_markdown(report)
    yield PAGE, as_html(report)


def _listing(folder: Path, command: str) -> Path:
    return folder / f".{command}-files"


def earlier_files(folder: Path, command: str) -> set[str]:
    listing = _listing(folder, command)
    names = listing.read_text("utf-8").split() if listing.is_file() else []
    return set(filter(_OWN_NAME.fullmatch, names))


def _write(path: Path, content: str | bytes | Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Table):
        rounded = (
            [float(f"{v:.6g}") if isinstance(v, float) and abs(v) < 1e5 else v for v in row]
            for row in content.rows
        )
        write_table(path, list(content.columns), rounded)
        return
    with atomically(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
