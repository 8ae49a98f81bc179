import hashlib
import re
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from reqclass.data.catalogue import SourceFile, locate
from reqclass.data.tasks import SUBCLASSES, TASK_NAMES
from reqclass.errors import UserError


def counts(dataset, target):
    return Counter(row.labels[target] for row in dataset.rows)


@pytest.mark.usefixtures("public_data")
class TestPublicDatasets:
    @pytest.mark.parametrize(
        ("name", "rows", "projects", "target", "label", "count"),
        [
            ("promise_nfr", 625, 15, "fr_nfr", "functional", 255),
            ("promise_fq", 625, 15, "functional", "functional", 310),
            ("promise_fq", 625, 15, "quality", "quality", 382),
            ("secreq", 510, 3, "security", "security", 187),
            ("promise_plus", 3677, 88, "fr_nfr", "functional", 2258),
            ("dosspre", 1316, 105, "security", "security", 514),
            ("nice", 622, 15, "usability", "yes", 85),
        ],
    )
    def test_counts(self, load, name, rows, projects, target, label, count):
        dataset = load(f"dataset={name}")
        assert (len(dataset.rows), len(dataset.projects)) == (rows, projects)
        assert counts(dataset, target)[label] == count
        leftovers = re.compile(r"""^['"\s]|\s$|""|\\9\d|[\x80-\x9f\ufeff\ufffd]|â€""")
        assert [row.text for row in dataset.rows if leftovers.search(row.text)] == []

    @pytest.mark.parametrize(("name", "copies"), [("promise_nfr", 3), ("secreq", 71), ("dosspre", 46)])
    def test_repeated_texts(self, load, name, copies):
        rows = load(f"dataset={name}").rows
        assert len(rows) - len({row.text_key for row in rows}) == copies

    def test_subclass_tasks_take_only_their_rows(self, load):
        subclasses = counts(load("dataset=promise_nfr", "task=nfr_subclass"), "nfr_subclass")
        assert (subclasses.total(), len(subclasses), subclasses["portability"]) == (370, 11, 1)
        top4 = counts(load("dataset=promise_nfr", "task=nfr_top4"), "nfr_top4")
        assert top4 == {"usability": 67, "security": 66, "operational": 62, "performance": 54}

    def test_derived_targets(self, load):
        dataset = load("dataset=promise_fq")
        yes = [sum(d.class_given(r.labels) == "yes" for r in dataset.rows) for d in dataset.task.derived]
        assert yes == [230, 302]

    def test_a_task_without_labels_is_refused(self, load):
        with pytest.raises(UserError, match=r"no labels for task=fr_nfr\. It has them for: security\."):
            load("dataset=secreq", "task=fr_nfr")


class TestStarterCorpus:
    def test_size(self, load):
        dataset = load()
        assert len({row.text_key for row in dataset.rows}) == len(dataset.rows) >= 720
        assert len(dataset.projects) == 12
        assert "model-labelled" in dataset.credit

    @pytest.mark.parametrize("task", TASK_NAMES)
    def test_has_every_class_of_every_task(self, load, task):
        dataset = load(f"task={task}")
        assert dataset.incomplete_rows == 0
        for target in dataset.task.targets:
            assert min(counts(dataset, target.name)[name] for name in target.classes) >= 15

    def test_labels_agree_between_tasks(self, load):
        tasks = ("custom", "functional_quality", "nfr_multilabel")
        for main, flags, aspects in zip(*(load(f"task={task}").rows for task in tasks), strict=True):
            label, touched = main.labels["label"], {s for s in SUBCLASSES if aspects.labels[s] == "yes"}
            assert bool(touched) == (flags.labels["quality"] == "quality"), main.text
            assert ("security" in touched) == (label == "security"), main.text
            if label == "functional":
                assert flags.labels["functional"] == "functional", main.text
            elif touched:
                assert label in touched, main.text


class TestDownload:
    CONTENT = b"text,label\n"

    @pytest.fixture
    def server(self, tmp_path):
        (tmp_path / "served").mkdir()
        (tmp_path / "served/a b.csv").write_bytes(self.CONTENT)
        server = HTTPServer(
            ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        self.stop(server)

    @pytest.fixture
    def file(self, server):
        url = f"http://127.0.0.1:{server.server_port}/a%20b.csv"
        return SourceFile(path="set/a b.csv", url=url, sha256=hashlib.sha256(self.CONTENT).hexdigest())

    def stop(self, server):
        server.shutdown()
        server.server_close()

    def test_downloads_once(self, server, file):
        assert locate(file).read_bytes() == self.CONTENT
        self.stop(server)
        assert locate(file).read_bytes() == self.CONTENT

    def test_offline_error_names_the_file_its_url_and_the_variable(self, server, file):
        self.stop(server)
        with pytest.raises(UserError, match=rf"set/a b\.csv.*{re.escape(file.url)}.*REQCLASS_DATA"):
            locate(file)

    def test_a_changed_download_is_not_kept(self, file, tmp_path):
        (tmp_path / "served/a b.csv").write_bytes(b"other")
        with pytest.raises(UserError, match="SHA-256"):
            locate(file)
        assert not list((tmp_path / "cache").rglob("*.csv"))

    def test_a_data_folder_replaces_the_download(self, file, tmp_path, monkeypatch):
        monkeypatch.setenv("REQCLASS_DATA", str(tmp_path / "data"))
        with pytest.raises(UserError, match="does not exist"):
            locate(file)
        own = tmp_path / "data" / file.path
        own.parent.mkdir(parents=True)
        own.write_bytes(b"edited")
        with pytest.raises(UserError, match="SHA-256"):
            locate(file)
        own.write_bytes(self.CONTENT)
        assert locate(file) == own
