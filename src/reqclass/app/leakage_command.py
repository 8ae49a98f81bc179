"""`reqclass leakage`."""

from argparse import Namespace
from collections.abc import Sequence

from reqclass.analysis.document.blocks import Table, Text
from reqclass.analysis.document.folder import PAGE, check_free, write_report
from reqclass.analysis.memorisation import memorisation_report
from reqclass.app.progress import Shown
from reqclass.app.terminal import say
from reqclass.wording import count
from reqclass.workflows.leakage import Leakage


def leakage(arguments: Namespace, settings: Sequence[str]) -> None:
    if output := arguments.output and arguments.output.expanduser():
        check_free(output, "leakage")
    models, datasets = arguments.model or ["flan_t5_base"], arguments.dataset or ["promise_nfr", "secreq"]
    probe = Leakage.of(models, datasets, arguments.rows, arguments.seed, arguments.prompt, settings)
    usage = probe.forecast()
    say(f"{count(usage.calls, 'call')}, and up to {usage.tokens:,} tokens.")
    for address in probe.addresses:
        say(f"The requirements' text goes to {address}")
    with Shown("At the most, that") as shown:
        report = memorisation_report(probe.continuations(shown.begin(usage.seconds)))
    for blocks in list(report.sections.values())[:-1]:  # the last lists the continuations
        for block in blocks:
            if isinstance(block, Table):
                _show(block)
            elif isinstance(block, Text):
                say(block.text)
    if output:
        write_report(report, output, "leakage")
        say(f"Wrote {output / PAGE}")


def _show(table: Table) -> None:
    rows = [list(table.columns), *([cell.text for cell in row] for row in table.cells(whole=True))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = [str.rjust if is_number else str.ljust for is_number in table.is_number]
    say(table.caption)
    for row in rows:
        cells = (align(text, width) for align, text, width in zip(aligned, row, widths, strict=True))
        say("  " + "  ".join(cells).rstrip())
