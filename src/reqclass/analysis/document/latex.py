"""A table as LaTeX, for the packages booktabs and longtable."""

from reqclass.analysis.document.blocks import ShownCell, Table, printable

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    # After a row's end, LaTeX would take "[" or "*" for an option. The others join up as ligatures.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {mark: f"{mark}{{}}" for mark in "-'"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\N{MINUS SIGN}": "$-$",
        "\N{GREEK SMALL LETTER CHI}": r"$\chi$",
    }
)
_LONG = 40  # characters, from which a column wraps


def as_latex(table: Table) -> str:
    rows = table.cells(whole=True)
    widths = [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    columns = [
        "r" if is_number else "l" if width < _LONG else r"p{0.3\linewidth}"
        for is_number, width in zip(table.is_number, widths, strict=True)
    ]
    lines = [
        r"% Needs \usepackage{booktabs,longtable}, and LuaLaTeX for text that is not in Latin letters.",
        rf"\begin{{longtable}}{{{''.join(columns)}}}",
        rf"\caption{{{_escaped(table.caption)}}}\label{{tab:{table.name}}}\\",
        r"\toprule",
        " & ".join(map(_escaped, table.columns)) + r" \\",
        r"\midrule",
        r"\endfirsthead",
        *(" & ".join(map(_cell, row)) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: ShownCell) -> str:
    return rf"\textbf{{{_escaped(cell.text)}}}" if cell.is_best else _escaped(cell.text)


def _escaped(text: str) -> str:
    r"""
    >>> print(_escaped(r"\input{x} 100% of a_b"))
    \textbackslash{}input\{x\} 100\% of a\_b
    """
    return printable(text).translate(_ESCAPES)
