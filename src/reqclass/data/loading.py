"""Load the dataset that a configuration names."""

from collections.abc import Mapping
from typing import Any

from reqclass.data.catalogue import Entry, read_entry
from reqclass.data.labelling import label_records
from reqclass.data.requirements import Dataset
from reqclass.data.specification.specification import task_named
from reqclass.data.tasks import Task
from reqclass.data.user_file import UserFile, read_user_file
from reqclass.errors import checked


def load_dataset(config: Mapping[str, Any], task: Task | str) -> Dataset:
    if config.get("name") == "file":
        file = checked(UserFile, config, "dataset.")
        return read_user_file(file, task_named(task) if isinstance(task, str) else task)
    entry = checked(Entry, config, "dataset.")
    return label_records(entry.name, read_entry(entry), task, entry.credit)
