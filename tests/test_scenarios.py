import re
import statistics
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from reqclass.data.requirements import Dataset, Requirement
from reqclass.data.tasks import custom_task
from reqclass.errors import UserError
from reqclass.scenarios import project_folds
from reqclass.scenarios.project_folds import balanced_folds
from reqclass.scenarios.sampling import deal, stratified_order
from reqclass.scenarios.splits import Scenario, make_splits

LEARNED = ("train", "internal", "pool", "validation")
seeds = st.integers(0, 1000)


@st.composite
def datasets(draw):
    """Few words and unequal classes, so that copies of a text and classes of one row are common."""
    rows = []
    for project in range(draw(st.integers(3, 6))):
        words = draw(st.lists(st.integers(0, 80), min_size=4, max_size=12, unique=True))
        for word in words + draw(st.lists(st.sampled_from(words), max_size=4)):
            text = draw(st.sampled_from(["Do {}.", "do  {}", "DO {}!"])).format(word)
            rows.append(
                Requirement(str(len(rows)), f"p{project}", text, {"label": draw(st.sampled_from("aaabbc"))})
            )
    return Dataset("drawn", custom_task("abc"), tuple(rows))


def scenarios(*names):
    return st.builds(
        Scenario,
        name=st.sampled_from(names),
        folds=st.sampled_from(["balanced", "project"]),
        outer_folds=st.sampled_from([None, 2, 3]),
        inner_folds=st.integers(2, 3),
        n_folds=st.integers(2, 4),
        n_train=st.none() | st.integers(1, 3),
        n_internal=st.none() | st.integers(1, 2),
    )


def splits_of(dataset, scenario, seed):
    try:
        return make_splits(dataset, scenario, seed)
    except UserError:
        assume(False)


def values(dataset, ids, attribute):
    return {getattr(dataset.by_id[row], attribute) for row in ids}


@pytest.fixture
def short_levelling(monkeypatch):
    """Nothing may leak, however level the folds are."""
    monkeypatch.setattr(project_folds, "_SEARCH_STEPS", 200)
    monkeypatch.setattr(project_folds, "_levelled_seats", project_folds._levelled_seats.__wrapped__)


@pytest.mark.usefixtures("short_levelling")
@pytest.mark.parametrize("name", ["mixed", "cross", "intra", "intra_cross", "holdout"])
@given(data=st.data(), dataset=datasets(), seed=seeds)
def test_no_split_leaks_a_row_or_a_copy(name, data, dataset, seed):
    splits = splits_of(dataset, data.draw(scenarios(name)), seed)
    for split in splits:
        used = split.ids(*LEARNED, "test")
        assert len(used) == len(set(used))
        learned, tested = (
            {re.sub(r"\D", "", text) for text in values(dataset, ids, "text")}
            for ids in (split.ids(*LEARNED), split.ids("test"))
        )
        assert learned
        assert tested
        assert not learned & tested
    if name != "holdout":
        assert sorted(row for split in splits for row in split.ids("test")) == sorted(dataset.by_id)


@pytest.mark.usefixtures("short_levelling")
@given(datasets(), scenarios("intra_cross"), seeds, st.booleans())
def test_outside_rows_come_from_other_projects(dataset, scenario, seed, together):
    scenario = scenario.model_copy(update={"keep_duplicates_together": together})
    cross = splits_of(dataset, scenario.model_copy(update={"name": "cross"}), seed)
    for split in cross:
        assert not values(dataset, split.ids("train"), "project") & values(
            dataset, split.ids("test"), "project"
        )
    for split in splits_of(dataset, scenario, seed):
        assert split.ids("train") == cross[split.outer].ids("train")
        assert set(split.ids("internal", "test")) <= set(cross[split.outer].ids("test"))
    assert make_splits(dataset, scenario.model_copy(update={"n_internal": 0}), seed) == cross


@pytest.mark.parametrize(
    ("name", "key", "roles"),
    [
        ("mixed", "n_train", ["train"]),
        ("holdout", "n_train", ["pool", "validation"]),
        ("intra", "n_internal", ["internal"]),
        ("intra_cross", "n_internal", ["internal"]),
    ],
)
def test_smaller_samples_are_prefixes_of_larger_ones(load, name, key, roles):
    small, large = (make_splits(load(), Scenario(name=name, **{key: n}), seed=3) for n in (20, 40))
    for few, more in zip(small, large, strict=True):
        assert (len(few.ids(*roles)), len(more.ids(*roles))) == (20, 40)
        assert few.ids("test") == more.ids("test")
        for role in roles:
            assert few.ids(role) == more.ids(role)[: len(few.ids(role))]


def test_splits_follow_the_seed(load):
    first, again, other = (make_splits(load(), Scenario(name="mixed"), seed) for seed in (0, 0, 1))
    assert first == again != other


def test_holdout_is_stratified_30_30_40(load):
    dataset = load("task=security")
    (split,) = make_splits(dataset, Scenario(name="holdout"), seed=0)
    total = sum(row.labels["security"] == "security" for row in dataset.rows)
    for role, share in {"pool": 0.3, "validation": 0.3, "test": 0.4}.items():
        labels = [dataset.by_id[row].labels["security"] for row in split.ids(role)]
        assert len(labels) == round(share * len(dataset.rows))
        assert labels.count("security") == pytest.approx(share * total, abs=1.5)


@given(st.lists(st.sampled_from("aaabbc"), min_size=1, max_size=60), st.integers(2, 10), seeds)
def test_dealing_levels_every_class(strata, n_parts, seed):
    parts = deal(strata, range(len(strata)), n_parts, seed)
    for wanted in ("a", "b", "c", "abc"):
        sizes = Counter(part for part, stratum in zip(parts, strata, strict=True) if stratum in wanted)
        assert max(sizes[p] for p in range(n_parts)) - min(sizes[p] for p in range(n_parts)) <= 1


@given(st.lists(st.sampled_from("aab"), min_size=1, max_size=60), seeds)
def test_every_prefix_is_stratified(strata, seed):
    order = stratified_order(strata, seed)
    assert sorted(order) == list(range(len(strata)))
    for n in range(len(order)):
        assert abs(sum(strata[at] == "a" for at in order[:n]) - n * strata.count("a") / len(strata)) <= 1


@pytest.mark.parametrize(("name", "key"), [("intra_cross", "n_internal"), ("cross", "n_train")])
def test_a_request_too_large_says_what_would_fit(load, name, key):
    with pytest.raises(UserError, match=rf"At most {key}=(\d+) would fit") as refusal:
        make_splits(load(), Scenario(name=name, **{key: 5000}), seed=0)
    most = int(re.findall(r"\d+", str(refusal.value))[-1])
    make_splits(load(), Scenario(name=name, **{key: most}), seed=0)
    with pytest.raises(UserError):
        make_splits(load(), Scenario(name=name, **{key: most + 1}), seed=0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "cross", "folds": "dalpiaz"}, "PROMISE's projects"),
        ({"name": "cross", "outer_folds": 13}, "At most 12"),
        ({"name": "cross", "outer_folds": 4, "repeats": 2}, "without repeating a pair"),
        ({"name": "intra", "folds": "project", "inner_folds": 61}, "inner_folds=60 would fit"),
        ({"name": "intra", "n_internal": 0}, "at least 1"),
    ],
)
def test_impossible_folds_are_refused(load, settings, message):
    with pytest.raises(UserError, match=message):
        make_splits(load(), Scenario(**settings), seed=0)


@pytest.mark.parametrize(("n_projects", "n_folds"), [(3, 3), (7, 7), (12, 10), (15, 10), (40, 10)])
def test_balanced_folds_test_each_project_twice_and_no_pair_twice(n_projects, n_folds):
    sizes = {f"p{n}": 5 + n * n % 37 for n in range(n_projects)}
    folds = balanced_folds(sizes, n_folds, repeats=2)
    assert Counter(project for fold in folds for project in fold) == dict.fromkeys(sizes, 2)
    assert max(Counter(pair for fold in folds for pair in combinations(fold, 2)).values()) == 1


@pytest.mark.usefixtures("public_data")
class TestPublishedProtocols:
    def test_dalpiaz_folds(self, plan):
        splits = plan("dataset=promise_nfr method=tfidf").splits
        assert [len(s.ids("test")) for s in splits] == [117, 123, 146, 137, 114, 126, 114, 135, 107, 131]

    def test_balanced_folds_on_promise(self, plan):
        job = plan("dataset=promise_nfr method=tfidf scenario.folds=balanced")
        assert [len(values(job.dataset, s.ids("test"), "project")) for s in job.splits] == [3] * 10
        sizes = [len(split.ids("test")) for split in job.splits]
        assert min(sizes) >= 112
        assert statistics.pstdev(sizes) < 11.64
        inner = plan(
            "dataset=promise_nfr method=tfidf scenario=intra_cross scenario.folds=balanced n_internal=100"
        )
        assert len(inner.splits) == 100

    @pytest.mark.parametrize("together", [True, False])
    def test_only_the_published_protocol_lets_copies_leak(self, plan, together):
        job = plan(f"dataset=secreq method=tfidf scenario=mixed keep_duplicates_together={together}")
        texts = [[values(job.dataset, s.ids(role), "text") for role in ("train", "test")] for s in job.splits]
        assert any(train & test for train, test in texts) != together
