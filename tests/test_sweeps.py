import itertools
import shutil
from pathlib import Path

import pytest
import yaml

from reqclass.app.sweep_study import SweepStudy
from reqclass.data.tables import read_table
from reqclass.errors import OutageError, UserError
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.experiment.runner import run_job
from reqclass.experiment.sweep import Sweep
from reqclass.experiment.sweep_plan import sweep_plans

pytestmark = pytest.mark.usefixtures("store")


def sweep_plan(line="", script="train", **content):
    Path("own.yaml").write_text(
        yaml.safe_dump({"defaults": {"method": "tfidf", "scenario": "holdout"}} | content)
    )
    return sweep_plans(script, compose_request(script, ["sweep=own.yaml", *line.split()]))[0]


class Runs(list):
    """Runs jobs for real; or, given `score`, only notes them."""

    def __init__(self, score=None):
        self.score = score

    def __call__(self, request, parent):
        self.append(request)
        if not self.score:
            return run_job(plan_job(request), parent=parent)
        score, tokens = self.score(request.values["method"]["c"])
        cost = {"input_tokens": tokens, "output_tokens": 0, "seconds": 0}
        return {"targets": {"any": {"macro_f1": score}}, "cost": cost}

    @property
    def values(self):
        return [(request.values["method"]["c"], request.selection) for request in self]


def states(plan):
    return [row["state"] for row in read_table(plan.folder / "trials.csv")]


def test_trials_never_meet_a_test_row_and_only_the_winner_is_tested(store):
    plan, runs = sweep_plan(parameters={"method.c": [0.001, 30]}, repeats=2), Runs()
    assert Sweep(plan, runs).complete().params == {"method.c": 30}
    assert runs.values == [(0.001, 0), (0.001, 1), (30, 0), (30, 1), (30, None)]
    *trials, winner = (read_table(plan_job(request).folder.splits) for request in runs)
    tested = {row["id"] for row in winner if row["role"] == "test"}
    assert all(not tested & {row["id"] for row in trial} for trial in trials)
    assert trials[0] == trials[2] != trials[1]

    tracked = {run.info.run_name: run for run in store.search_runs(["1"])}
    parent = tracked.pop("sweep-own")
    assert [run.data.tags["mlflow.parentRunId"] for run in tracked.values()] == [parent.info.run_id] * 3
    assert sum("macro_f1" in run.data.metrics for run in tracked.values()) == 1
    assert tracked["c=30"].data.metrics["selection_macro_f1"] == parent.data.metrics["selection_macro_f1"]


def test_a_grid_that_selects_nothing_tests_every_cell_with_every_seed():
    plan, runs = (
        sweep_plan("seed=7", parameters={"method.c": [1, 2]}, repeats=2, select=False),
        Runs(lambda c: (0, 0)),
    )
    assert Sweep(plan, runs).complete() is None
    assert [(each.values["seed"], each.selection) for each in runs] == [(7, None), (8, None)] * 2


def test_a_tie_goes_to_the_cheaper_trial_and_a_hopeless_one_is_pruned():
    plan = sweep_plan(parameters={"method.c": [3, 1, 2, 9]}, repeats=3)
    runs = Runs(lambda c: (0.1 if c == 9 else 0.8, c))
    assert Sweep(plan, runs).complete().params == {"method.c": 1}
    assert states(plan) == ["complete"] * 3 + ["pruned"]
    assert runs.values[-2:] == [(9, 0), (1, None)]


def test_a_failed_trial_costs_no_other_and_is_tried_again():
    plan = sweep_plan(parameters={"method.c": [1, 2, 3]})
    assert Sweep(plan, Runs(lambda c: (1 / (c - 2), 0))).complete().params == {"method.c": 3}
    assert states(plan) == ["complete", "fail", "complete"]
    Sweep(plan, again := Runs(lambda c: (5, 0))).complete()
    assert again.values == [(2, 0), (2, None)]


def test_an_interrupted_sampled_sweep_ends_like_an_unbroken_one():
    calls = itertools.count()

    def interrupting(c):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return -abs(c - 3), 0

    space = {"parameters": {"method.c": {"low": 0.1, "high": 100, "log": True}}, "trials": 8}
    with pytest.raises(KeyboardInterrupt):
        Sweep(sweep_plan(**space), broken := Runs(interrupting)).complete()
    broken.pop()
    Sweep(sweep_plan(**space), broken).complete()
    Sweep(sweep_plan("output_dir=other", **space), unbroken := Runs(interrupting)).complete()
    assert broken.values == unbroken.values
    assert len(set(broken.values)) == 9


def test_an_outage_stops_a_grid_which_then_resumes_in_order():
    def unreachable_at_two(c):
        if c == 2:
            raise OutageError("down")
        return 0.5, c

    plan = sweep_plan(parameters={"method.c": [1, 2, 3]})
    with pytest.raises(OutageError):
        Sweep(plan, Runs(unreachable_at_two)).complete()
    Sweep(plan, again := Runs(lambda c: (0.5, c))).complete()
    assert again.values == [(2, 0), (3, 0), (1, None)]
    assert states(plan) == ["complete", "interrupted", "complete", "complete"]


def test_a_shared_store_resumes_a_folder_and_starts_anew_without_it(monkeypatch):
    monkeypatch.setenv("REQCLASS_SWEEP_STORE", "sqlite:///shared.db")
    plan, runs = sweep_plan(parameters={"method.c": [1]}, select=False), Runs(lambda c: (0, 0))
    for _ in range(2):
        Sweep(plan, runs).complete()
    assert len(runs) == 1
    shutil.rmtree(plan.folder)
    Sweep(plan, runs).complete()
    assert len(runs) == 2


def test_a_budget_is_the_whole_sweeps(served):
    line = f"method=zero_shot {served} budget=600"
    jobs = sweep_plan(line, parameters={"method.style": ["plain", "question"]}, repeats=2).checked_jobs()
    assert [job.prompted.budget.limit for job in jobs] == pytest.approx([100] * 4 + [200])


def test_a_folder_of_another_sweep_is_refused():
    Sweep(sweep_plan("output_dir=out", parameters={"method.c": [1]}), Runs(lambda c: (0, 0))).complete()
    with pytest.raises(UserError, match="holds a different"):
        Sweep(sweep_plan("output_dir=out", parameters={"method.c": [2]}), Runs()).complete()


@pytest.mark.parametrize(
    ("line", "parameters", "message"),
    [
        ("scenario=cross", {"method.c": [1]}, "every row is a test row"),
        ("", {"seed": [1, 2]}, "cannot vary seed"),
        ("", {"method.c": [1, -1]}, "method.c=-1"),
        ("", {"method.c": {"low": 1, "high": 2}}, "must set 'trials'"),
        ("method=tfidf method.c=3", {"method.c": [1]}, "none left to vary"),
    ],
)
def test_an_impossible_sweep_is_refused_before_any_work(line, parameters, message):
    with pytest.raises(UserError, match=message):
        sweep_plan(line, parameters=parameters).checked_jobs()


@pytest.mark.parametrize(
    ("name", "runs"),
    [("patience", 19), ("paper_grid", 30), ("pe2_context", 28), ("race", 19), ("finetune", 37)],
)
def test_the_bundled_sweeps_can_be_planned(name, runs, served, small_bert):
    script, line = ("train", f"model.name={small_bert}") if name == "finetune" else ("optimize", served)
    (plan,) = sweep_plans(script, compose_request(script, [f"sweep={name}", *line.split()]))
    jobs = plan.checked_jobs()
    assert len({job.folder.path for job in jobs}) == runs


def test_a_file_of_several_grids(command):
    grids = [
        {"defaults": {"scenario": "cross"}, "parameters": {"n_train": [20, None]}, "repeats": 2},
        {"defaults": {"scenario": "intra_cross"}, "parameters": {"n_internal": [10], "method.c": [1, 2]}},
    ]
    Path("own.yaml").write_text(
        yaml.safe_dump({"defaults": {"method": "tfidf", "task": "security"}, "grids": grids})
    )
    typed = ["sweep=own.yaml", "output_dir=study", "method=tfidf", "method.c=3", "scenario.inner_folds=3"]
    SweepStudy("train", [compose_request("train", typed)]).complete()
    command("report study -o report")
    found = read_table(Path("report/tables/scores.csv"))
    assert [
        (row["scenario"].split()[0], row["method"], row["target"], row["labels"], row["seeds"])
        for row in found
    ] == [
        ("cross", "tfidf c=3", "security", "20", "2"),
        ("cross", "tfidf c=3", "security", "", "2"),
        ("intra_cross", "tfidf c=3", "security", "10", "1"),
    ]
    plans = sweep_plans("train", compose_request("train", ["sweep=own.yaml", "budget=600"]))
    assert [run.values["budget"] for plan in plans for cell in plan.cells for run in plan.repeats(cell)] == [
        100
    ] * 6
    with pytest.raises(UserError, match="device would have no effect"):
        SweepStudy("train", [compose_request("train", [*typed, "device=cpu"])])
