from tests.standins.fixtures import clock, mturk, prolific, standins  # noqa: F401
