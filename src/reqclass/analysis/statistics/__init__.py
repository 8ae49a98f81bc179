"""Tests and models on plain numbers. Where the data cannot bear one, it raises TooLittleDataError."""


class TooLittleDataError(Exception):
    """The message is a sentence for the report."""


LEVEL = 0.05  # of every test
