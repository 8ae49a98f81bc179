"""Whole runs of the methods that prompt, through a scripted server."""

import json
import shutil
from pathlib import Path

import pytest
from scripted import ScriptedServer, by_the_rule, completion, rows

from reqclass.data.tables import read_table
from reqclass.data.tasks import TASK_NAMES
from reqclass.errors import UserError
from reqclass.experiment.estimate import estimate
from reqclass.experiment.runner import run_job
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.usage import OverBudgetError, overall

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def job(plan, served):
    return lambda line="", script="optimize": plan(f"{served} {line}", script)


def asked(server):
    return [request["messages"][0]["content"] for request in server.requests]


def trace(job):
    return [json.loads(line) | {"seconds": 0} for line in job.folder.trace.read_text().splitlines()]


@pytest.mark.parametrize("method", ["bt_ape", "bt_race"])
def test_test_rows_are_read_at_the_end_once_for_each_of_the_two_prompts(job, server, method):
    search = job(f"method={method} method.iterations=3")
    run_job(search)
    tested = [search.dataset.by_id[row].text for row in search.splits[0].ids("test")]
    reads = [
        any(f"{text}{end}" in f"{prompt}\n" for text in tested for end in '\n"') for prompt in asked(server)
    ]
    assert reads == [False] * (len(reads) - 2 * len(tested)) + [True] * 2 * len(tested)
    assert len(set(asked(server)[-2 * len(tested) :])) == 2 * len(tested)


def test_a_search_leaves_its_trace_cost_and_best_prompt(job, server, store, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    search = job("method.iterations=5 model.input_price=2 model.output_price=8")
    expected, shown = estimate([search]), []
    metrics = run_job(search, show_step=shown.append)
    cost, scores = metrics["cost"], metrics["targets"]["label"]
    assert (
        [line["iteration"] for line in trace(search)] == [line["iteration"] for line in shown] == [*range(6)]
    )
    assert cost["calls"] == len(server.requests) <= overall(expected.bill).calls
    assert cost["input_tokens"] == sum(len(prompt.split()) for prompt in asked(server))
    assert sum(line["proposer_tokens"] for line in shown) == cost["proposer"]["input_tokens"] + 5
    assert cost["money"] == pytest.approx((2 * cost["input_tokens"] + 8 * cost["output_tokens"]) / 1e6)
    assert cost["money"] <= expected.money
    assert scores["initial"]["macro_f1"] == 0
    assert (
        scores["initial"]["gain_low"]
        <= scores["initial"]["gain"]
        == pytest.approx(scores["macro_f1"], abs=1e-5)
    )

    (run,) = store.search_runs(["1"])
    assert {"trace.jsonl", "best_prompts"} <= {each.path for each in store.list_artifacts(run.info.run_id)}
    assert {"cost/proposer/output_tokens", "label/initial/gain_low"} <= run.data.metrics.keys()
    assert len(store.get_metric_history(run.info.run_id, "validation_score/label/fold_0")) == 6
    assert not [path for path in Path().rglob("*") if path.is_file() and b"sk-secret" in path.read_bytes()]


def test_the_saved_messages_are_those_scored_and_evaluation_reproduces_the_score(job, plan, server):
    search = job("method.iterations=3 method.shots=2")
    score = run_job(search)["targets"]["label"]["macro_f1"]
    shutil.move(search.folder.classifier, "moved")
    saved = json.loads(Path("moved/target-0/prompt.json").read_text())
    for row in read_table(search.folder.predictions):
        assert saved["messages"][0]["content"].replace(saved["placeholder"], row["text"]) in asked(server)

    line = "classifier=moved dataset=file dataset.path=spec.csv rows=test cache_answers=false"
    with pytest.raises(UserError, match="name its address"):
        plan(line, "evaluate")
    assert (
        run_job(plan(f"{line} backend.base_url={server.url}", "evaluate"))["targets"]["label"]["macro_f1"]
        == score
    )
    saved["messages"][0]["content"] += "edited"
    Path("moved/target-0/prompt.json").write_text(json.dumps(saved))
    with pytest.raises(UserError, match="is damaged"):
        run_job(plan(f"{line} backend.base_url={server.url}", "evaluate"))


@pytest.mark.parametrize("cache", ["true", "false"])
def test_an_interrupted_search_keeps_its_best_and_ends_like_an_unbroken_one(job, server, cache):
    def interrupt(line):
        if line["iteration"] == 1:
            raise KeyboardInterrupt

    broken = job(f"method.iterations=3 cache_answers={cache}")
    with pytest.raises(KeyboardInterrupt):
        run_job(broken, show_step=interrupt)
    best = trace(broken)[trace(broken)[-1]["best"]]
    assert best["definitions"]["alpha"] in (broken.folder.best_prompts / "0-label.json").read_text()
    resumed = run_job(broken)
    assert len(server.requests) == resumed["cost"]["calls"]  # nothing was paid for twice
    assert bool(len(AnswerCache.shared())) == (cache == "true")
    assert not broken.folder.own_answers.exists()

    run_job(unbroken := job("method.iterations=3 cache_answers=false output_dir=unbroken"))
    assert len(server.requests) == 2 * resumed["cost"]["calls"]
    assert trace(broken) == trace(unbroken)
    assert broken.folder.predictions.read_bytes() == unbroken.folder.predictions.read_bytes()


@pytest.mark.parametrize(("unit", "limit"), [("calls", 90), ("tokens", 20000)])
def test_a_budget_ends_a_search_early_and_still_scores_it(job, unit, limit):
    metrics = run_job(job(f"budget={limit} budget_unit={unit}"))
    cost = metrics["cost"]
    assert (cost["calls"] if unit == "calls" else cost["input_tokens"] + cost["output_tokens"]) <= limit
    assert 0 < metrics["search"]["proposals"] < 20
    assert (metrics["search"]["stopped_by_budget"], metrics["targets"]["label"]["n"]) == (1, 16)


def test_a_budget_stops_other_methods_between_folds(job, server):
    line = "method=zero_shot scenario=mixed budget_unit=calls"
    with pytest.raises(OverBudgetError):
        run_job(job(f"{line} budget=10"))
    assert len(server.requests) == 8
    run_job(job(f"{line} budget=40"))
    assert len(server.requests) == 40


@pytest.mark.parametrize("scenario", ["mixed scenario.n_folds=2", "cross", "intra", "intra_cross", "final"])
@pytest.mark.parametrize("method", ["cot_few_shot", "pe2 method.iterations=1"])
def test_every_scenario(job, method, scenario):
    inner = " scenario.inner_folds=2" * scenario.startswith("intra")
    run = job(f"method={method} scenario={scenario}{inner}")
    metrics = run_job(run)
    assert [scores["n"] for scores in metrics["targets"].values()] == [40] * (scenario != "final")
    if run.searches:  # under intra_cross, one for each project fold
        assert metrics["search"]["proposals"] == {"intra": 4, "final": 1}.get(scenario, 2)


@pytest.mark.parametrize("task", TASK_NAMES)
def test_every_task(plan, server, write_csv, task):
    def any_answer(request):
        return completion(request, "Some topics.", top={"1": 0.5, "A": 0.4})

    server.reply = any_answer
    labels = ("functional", "quality") if task == "functional_quality" else ("label",)
    cells = [("yes", "no")] if len(labels) == 2 else [("security",), ("usability",)]
    path = write_csv([(f"row {n}", *cells[n % len(cells)]) for n in range(10)], ("text", *labels))
    line = f"dataset=file dataset.path={path} task={task} backend.base_url={server.url} method.votes=1"
    run = plan(f"{line} method.iterations=1 method.proposal=one_class", "optimize")
    metrics = run_job(run)
    assert metrics["search"]["scored"] == len(run.dataset.task.targets)
    assert [(each["unanswered"], each["initial"]["gain"]) for each in metrics["targets"].values()] == [
        (0, 0)
    ] * len(run.dataset.task.classes)


def test_an_untrained_method_scores_a_whole_dataset_and_no_answer_counts_as_wrong(job, server):
    def shy(request):
        return completion(request, "Hmm") if "beta row" in str(request) else by_the_rule(request)

    server.reply = shy
    run = job("method=zero_shot backend.logprobs=false", "evaluate")
    scores = run_job(run)["targets"]["label"]
    assert (scores["n"], scores["unanswered"]) == (len(rows(range(20))), 0.5)
    assert {row["predicted"] for row in read_table(run.folder.predictions) if row["gold"] == "beta"} == {""}


def test_a_changed_definitions_file_is_another_run(job):
    folders = set()
    for text in ("one", "two"):
        Path("own.yaml").write_text(f"alpha: {text}\nbeta: rest")
        folders.add(job("method.definitions=own.yaml").folder.path)
    assert len(folders) == 2


@pytest.mark.parametrize(
    ("script", "line", "message"),
    [
        ("train", "method=norbert model=gpt_4_1", "needs the weights"),
        ("train", "method=tfidf backend=openai budget=5", "backend, budget would have no effect"),
        ("train", "method=zero_shot model=gpt_4_1 backend=transformers", "only on OpenAI's servers"),
        ("train", "method=zero_shot model=gpt_4_1 proposer=llama3_8b", "proposer would have no effect"),
        ("train", "method=few_shot model=gpt_4_1 oversample=true", "oversample would have no effect"),
        (
            "train",
            "method=zero_shot model=gpt_4_1 backend.logprobs=false method.answer=score",
            "needs backend.logprobs",
        ),
        ("optimize", "model=gpt_4_1 budget=5 budget_unit=money", "set model.input_price"),
        ("optimize", "model=gpt_4_1 budget=500", "leaves nothing for the search"),
        ("optimize", "model=gpt_4_1 method.style=bare", "no definitions to optimise"),
        ("evaluate", "method=few_shot", "learns from labelled rows"),
        ("evaluate", "", "Set either classifier"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(plan, script, line, message):
    with pytest.raises(UserError, match=message):
        estimate([plan(line, script)])


def test_only_a_hosted_models_own_name_implies_its_address(plan, server):
    assert plan("model=gpt_4_1", "optimize").prompted.addresses == ["https://api.openai.com/v1"] * 2
    assert (
        plan(f"model=gpt_4_1 backend.base_url={server.url}", "optimize").prompted.addresses
        == [server.url] * 2
    )
    local = plan("model=gpt_4_1 model.name=google/flan-t5-small proposer=smollm2_135m", "optimize")
    assert local.prompted.addresses == []


def test_a_proposer_on_its_own_server_does_not_get_the_classifiers_key(job, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with ScriptedServer() as other:
        run_job(job(f"method.iterations=1 proposer.base_url={other.url}"))
        other.shutdown()
    assert (server.keys, other.keys, len(other.requests)) == ({"Bearer sk-secret"}, {"Bearer none"}, 1)


@pytest.mark.parametrize("method", ["bt_ape", "pe2 method.history=5"])
@pytest.mark.parametrize("definitions", ["simple", "informed"])
def test_eleven_classes_fit_a_servers_default_window(plan, server, method, definitions):
    line = f"method={method} task=nfr_subclass method.definitions={definitions} backend.base_url={server.url}"
    assert estimate([plan(line, "optimize")]).bill["proposer"].calls == 20
