"""`reqclass report`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from reqclass.analysis.document.blocks import Figure, Missing, Report, Table
from reqclass.analysis.document.folder import PAGE, check_free, earlier_files, write_report
from reqclass.analysis.found_runs import folders_under, read_runs
from reqclass.analysis.reports import report_on_runs, report_on_scores
from reqclass.app.terminal import say
from reqclass.errors import UserError
from reqclass.wording import count


def report(arguments: Namespace) -> None:
    if bool(arguments.folders) + (arguments.experiment is not None) + (arguments.scores is not None) != 1:
        raise UserError("Name either run folders, an --experiment, or a table of --scores.")
    output, table = arguments.output.expanduser(), arguments.scores and arguments.scores.expanduser()
    check_free(output, "report")
    if table and table.resolve() in {(output / name).resolve() for name in earlier_files(output, "report")}:
        raise UserError(f"A new report in {output} would replace {table}. Name another folder.")
    made = report_on_scores(table, arguments.focus) if table else _on_runs(arguments)
    write_report(made, output, "report")
    tables, figures, gaps = (
        sum(isinstance(block, kind) for block in made.blocks) for kind in (Table, Figure, Missing)
    )
    say(
        f"{count(tables, 'table')}, {count(figures, 'figure')} and {count(gaps, 'note')} on what the "
        "input cannot show."
    )
    say(f"Wrote {output / PAGE}" + ("" if arguments.scores else ", which quotes requirements and prompts."))


def _on_runs(arguments: Namespace) -> Report:
    with tempfile.TemporaryDirectory() as downloads:
        if arguments.folders:
            found = read_runs(folders_under([path.expanduser() for path in arguments.folders]))
        else:
            from reqclass.analysis.tracked_runs import experiment_folders  # MLflow takes seconds to import

            found = read_runs(*experiment_folders(arguments.experiment, Path(downloads)))
        say(f"{count(len(found.runs), 'run')}. {found.omissions}".strip())
        title = f"Results of {arguments.experiment}" if arguments.experiment else "Results"
        return report_on_runs(found, title, arguments.focus, arguments.all_searches)
