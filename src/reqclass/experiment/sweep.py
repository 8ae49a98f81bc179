"""Run a sweep's trials through Optuna, and choose among them without a test row."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.samplers import PartialFixedSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from reqclass.errors import OutageError, UserError
from reqclass.experiment.config import Request
from reqclass.experiment.fitting import fold_groups
from reqclass.experiment.planning import plan_job
from reqclass.experiment.sweep_plan import Parameters, SweepPlan
from reqclass.experiment.sweep_store import opened_study, write_trials
from reqclass.experiment.tracking import Tracker, tracked
from reqclass.storage import derive_seed, digest
from reqclass.wording import count

Run = Callable[[Request, str | None], dict[str, Any]]  # gives metrics.json, given a parent run in MLflow

_TRIALS_BEFORE_MODELLING = 5


@dataclass
class Sweep:
    """Trials are judged here, one by one. A cluster only does their runs ahead, to the same outcome."""

    plan: SweepPlan
    run: Run
    show_trial: Callable[[FrozenTrial], None] = lambda trial: None
    run_ahead: Callable[[Iterable[Request]], None] = lambda requests: None

    def complete(self) -> FrozenTrial | None:
        """Do the trials that are left, failed ones included. Returns the winner, if the sweep selects."""
        plan = self.plan
        config = self._config(f"sweep-{plan.name}", {"sweep": plan.name, "select": plan.file.select})
        with opened_study(plan) as study, tracked(config, reopen=True) as tracker:
            for batch in self._batches(study):
                settled = _settled(study)
                left = {at: each for at, each in batch.items() if at not in settled}
                self.run_ahead(self._requests(left.values()))
                for position, parameters in left.items():
                    self._trial(study, position, parameters, tracker)
                    write_trials(plan, study)
            tracker.log_files([write_trials(plan, study)])
            complete = study.get_trials(states=[TrialState.COMPLETE])
            # One that selects can do without some trials; a grid of results cannot.
            if len(complete) < (1 if plan.file.select else plan.trials):
                last = study.get_trials(states=[TrialState.FAIL])[-1].user_attrs["error"]
                raise UserError(
                    f"{plan.trials - len(complete)} of {count(plan.trials, 'trial')} failed. {last}"
                )
            if not plan.file.select:
                return None
            best = max(trial.values[0] for trial in complete)
            winner = min((trial for trial in complete if trial.value == best), key=self._cost)
            tracker.log_value("best_trial", winner.number)
            tracker.log_value("selection_macro_f1", best)
            self.run(plan.winner(winner.params), tracker.run_id)
            return winner

    def _batches(self, study: optuna.Study) -> Iterator[dict[int, Parameters]]:
        """The parameters of trials that do not depend on each other, by their position in the sweep."""
        plan = self.plan
        if not plan.file.trials:
            yield dict(enumerate(plan.cells))
            return
        for start in range(0, plan.trials, plan.file.batch):
            # Drawn from the earlier batches alone, so that a resumed sweep samples as an unbroken one would.
            seed = derive_seed(plan.first_job.config["seed"], start)
            sampler = TPESampler(seed=seed, n_startup_trials=_TRIALS_BEFORE_MODELLING, constant_liar=True)
            earlier = optuna.create_study(direction="maximize", sampler=sampler)
            earlier.add_trials(trial for at, trial in sorted(_settled(study).items()) if at < start)
            positions = range(start, min(start + plan.file.batch, plan.trials))
            yield {at: earlier.ask(plan.distributions).params for at in positions}

    def _requests(self, trials: Iterable[Parameters]) -> Iterator[Request]:
        for parameters in trials:
            with suppress(Exception):  # the trial itself will report it
                yield from self.plan.repeats(parameters)

    def _trial(self, study: optuna.Study, position: int, parameters: Parameters, parent: Tracker) -> None:
        study.sampler = PartialFixedSampler(dict(parameters), RandomSampler())
        trial = study.ask(self.plan.distributions)
        trial.set_user_attr("position", position)
        name = " ".join(f"{key.rpartition('.')[2]}={value}" for key, value in trial.params.items())
        try:
            with tracked(self._config(name, trial.params), parent.run_id) as tracker:
                score = self._score(trial, tracker)
        except OutageError:  # the winner would be whichever trials came before it
            raise
        except Exception as error:  # whatever one setting brings about must not cost the others
            trial.set_user_attr("error", str(error) or type(error).__name__)
            study.tell(trial, state=TrialState.FAIL)
        else:
            study.tell(trial, score, None if score is not None else TrialState.PRUNED)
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

    def _cost(self, trial: FrozenTrial) -> tuple[float, int]:
        """Tokens, or else estimated seconds: measured ones would pick another winner from run to run."""
        if not (cost := trial.user_attrs["tokens"]):
            job = plan_job(self.plan.repeats(trial.params)[0])
            cost = sum(group.estimate(set())[0] for group in fold_groups(job))
        return cost, trial.user_attrs["position"]


def _settled(study: optuna.Study) -> dict[int, FrozenTrial]:
    trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.PRUNED])
    return {trial.user_attrs["position"]: trial for trial in trials}
