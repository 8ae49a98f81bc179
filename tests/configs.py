"""Hydra takes a fifth of a second to compose a config, and most tests ask for the same few."""

import copy
from functools import cache

import pytest
import yaml

from reqclass.experiment import config

_composed = cache(config.composed)


@pytest.fixture(autouse=True)
def composed_once(monkeypatch):
    """For the tests of any module that imports it."""
    monkeypatch.setattr(config, "composed", lambda script, words: copy.deepcopy(_composed(script, (*words,))))


def method_config(line):
    """For a line such as "method=pe2 method.history=5"."""
    choice, *overrides = line.split()
    recipe = config.Request.of(_composed("train", (choice,)), [choice]).values["method"]
    pairs = (each.removeprefix("method.").split("=") for each in overrides)
    return recipe | {key: yaml.safe_load(value) for key, value in pairs}
