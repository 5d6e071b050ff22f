import pytest

from labeling.jobs.running import run_here
from tests.labeling.search.logs import FLOORS, SEARCH, small_log


@pytest.fixture
def import_log(tmp_path):
    def run(study, log, **options):
        path = tmp_path / "log.csv"
        log.to_csv(path, index=False)
        return run_here("search.import_log", study.pk, path=str(path), **options)

    return run


@pytest.fixture
def empty(make_study):
    return make_study(kind="search", search=SEARCH, privacy=FLOORS, overlap={"votes": 2, "random_share": 0})


@pytest.fixture
def searches(empty, import_log):
    import_log(empty, small_log())
    return empty
