"""Run a sweep's trials through Optuna, and choose among them without a test row."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial, TrialState

from reqclass.data.tables import write_table
from reqclass.errors import OutageError, UserError
from reqclass.experiment.config import Request
from reqclass.experiment.sweep_plan import Parameters, SweepPlan
from reqclass.experiment.tracking import Tracker, tracked
from reqclass.storage import derive_seed, digest

Run = Callable[[Request, str | None], dict[str, Any]]  # gives metrics.json, given a parent run in MLflow

_SETTLED = (TrialState.COMPLETE, TrialState.PRUNED)
_TRIALS_BEFORE_PRUNING, _TRIALS_BEFORE_MODELLING = 3, 5


@dataclass
class Sweep:
    plan: SweepPlan
    run: Run
    show_trial: Callable[[FrozenTrial], None] = lambda trial: None

    def complete(self) -> FrozenTrial | None:
        """Do the trials that are left, failed ones included. Returns the winner, if the sweep selects."""
        plan = self.plan
        config = self._config(f"sweep-{plan.name}", {"sweep": plan.name, "select": plan.file.select})
        with self._study() as study, tracked(config, reopen=True) as tracker:
            for parameters in self._unfinished(study):
                self._trial(study, parameters, tracker)
                self._write_trials(study)
            tracker.log_files([self._write_trials(study)])
            if not (complete := study.get_trials(states=[TrialState.COMPLETE])):
                raise UserError(f"Every trial failed. The last: {study.trials[-1].user_attrs['error']}")
            if not plan.file.select:
                return None
            winner = min(complete, key=_rank)
            tracker.log_value("best_trial", winner.number)
            tracker.log_value("selection_macro_f1", winner.values[0])
            self.run(plan.winner(winner.params), tracker.run_id)
            return winner

    @contextmanager
    def _study(self) -> Iterator[optuna.Study]:
        folder = self.plan.folder
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            storage = optuna.storages.RDBStorage(f"sqlite:///{quote(str(folder.resolve()))}/study.db")
            others = set(optuna.get_all_study_names(storage)) - {self.plan.identity}
            if others or (folder / "config.yaml").exists():
                raise UserError(f"output_dir={folder} holds a different run or sweep. Choose another folder.")
            # All trials meet the same selection parts in the same order, so their running means compare.
            # A search's or a fit's own curve says too little about where it ends, and prunes nothing.
            pruner = optuna.pruners.MedianPruner(n_startup_trials=_TRIALS_BEFORE_PRUNING)
            yield optuna.create_study(
                storage=storage,
                study_name=self.plan.identity,
                direction="maximize",
                load_if_exists=True,
                pruner=pruner if self.plan.file.select else optuna.pruners.NopPruner(),
            )

    def _unfinished(self, study: optuna.Study) -> list[dict[str, Any] | None]:
        """The parameters of the trials that are left, in their original order. None: to be sampled."""
        for trial in study.get_trials(states=[TrialState.RUNNING]):  # we hold the lock, so it was interrupted
            study.tell(trial.number, state=TrialState.FAIL)
        settled = [trial.params for trial in study.get_trials(states=_SETTLED)]
        if not self.plan.file.trials:
            return [cell for cell in self.plan.cells if cell not in settled]
        failed = {digest(trial.params): trial.params for trial in study.get_trials(states=[TrialState.FAIL])}
        again = [each for each in failed.values() if each not in settled and each]
        return [*again, *[None] * self.plan.trials][: self.plan.trials - len(settled)]

    def _trial(self, study: optuna.Study, parameters: dict[str, Any] | None, parent: Tracker) -> None:
        if parameters and not study.get_trials(states=[TrialState.WAITING]):  # else a kill left it queued
            study.enqueue_trial(parameters, {"given": True})
        # Seeded by how far the sweep has come, so that a resumed one samples as an unbroken one would.
        sampled = sum("given" not in trial.user_attrs for trial in study.trials)
        seed = derive_seed(self.plan.first_job.config["seed"], sampled)
        study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_TRIALS_BEFORE_MODELLING)
        trial = study.ask(self.plan.distributions)
        name = " ".join(f"{key.rpartition('.')[2]}={value}" for key, value in trial.params.items())
        try:
            with tracked(self._config(name, trial.params), parent.run_id) as tracker:
                score = self._score(trial, tracker)
            study.tell(trial, score, None if score is not None else TrialState.PRUNED)
        except OutageError:  # the winner would be whichever trials came before it
            raise
        except Exception as error:  # whatever one setting brings about must not cost the others
            trial.set_user_attr("error", str(error) or type(error).__name__)
            study.tell(trial, state=TrialState.FAIL)
        self.show_trial(study.trials[trial.number])

    def _score(self, trial: optuna.Trial, tracker: Tracker) -> float | None:
        """The mean macro-F1 over the repeats, or None if the trial is pruned."""
        requests, scores, tokens, seconds = self.plan.repeats(trial.params), [], 0, 0.0
        key = "selection_macro_f1" if self.plan.file.select else "macro_f1"
        for step, request in enumerate(requests):
            metrics = self.run(request, tracker.run_id)
            if metrics.get("search", {}).get("stopped_by_budget"):
                trial.set_user_attr("stopped_by_budget", True)
            scores.append(statistics.fmean(each["macro_f1"] for each in metrics["targets"].values()))
            tokens += metrics["cost"]["input_tokens"] + metrics["cost"]["output_tokens"]
            seconds += metrics["cost"]["seconds"]
            mean = round(statistics.fmean(scores), 6)
            trial.report(mean, step)
            tracker.log_value(key, mean, step)
            for name, value in {"scores": scores, "tokens": tokens, "seconds": round(seconds, 3)}.items():
                trial.set_user_attr(name, value)
            if step < len(requests) - 1 and trial.should_prune():
                tracker.log_value("pruned", 1)
                return None
        tracker.log_value("cost/tokens", tokens)
        return mean

    def _config(self, name: str, values: Parameters) -> dict[str, Any]:
        run = {"name": name, "hash": digest([self.plan.identity, values])[:12]}
        return {**values, "experiment": self.plan.first_job.config["experiment"], "run": run}

    def _write_trials(self, study: optuna.Study) -> Path:
        keys, path = list(self.plan.distributions), self.plan.folder / "trials.csv"
        score = "selection_macro_f1" if self.plan.file.select else "test_macro_f1"
        rows = (
            [
                trial.number,
                _state(trial),
                *(trial.params.get(key) for key in keys),
                trial.value,
                " ".join(map(str, trial.user_attrs.get("scores", ()))),
                *(trial.user_attrs.get(key) for key in ("tokens", "seconds", "error")),
            ]
            for trial in study.trials
            if trial.state != TrialState.WAITING
        )
        write_table(path, ["trial", "state", *keys, score, "by_repeat", "tokens", "seconds", "error"], rows)
        return path


def _rank(trial: FrozenTrial) -> tuple[float, float]:
    """Best first, then cheapest. Seconds vary from run to run, so they count only where no tokens do."""
    return -trial.values[0], trial.user_attrs["tokens"] or trial.user_attrs["seconds"]


def _state(trial: FrozenTrial) -> str:
    was_stopped = trial.state == TrialState.FAIL and "error" not in trial.user_attrs
    return "interrupted" if was_stopped else trial.state.name.lower()
