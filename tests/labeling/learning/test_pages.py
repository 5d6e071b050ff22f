import subprocess
import sys

import pytest

from labeling.jobs.running import run_queued
from models_ml.text.saving import load_classifier
from tests.conftest import ROOT
from tests.fixtures import add_member, sign_in
from tests.labeling.learning.texts.studies import answer, answered_study, retrain


@pytest.fixture
def run(make_study):
    return retrain(answered_study(make_study))


def test_the_button_starts_a_run_that_the_pages_then_show(make_study, owner_client):
    study = answered_study(make_study)
    owner_client.post(f"{study.get_absolute_url()}runs/retrain/")
    run_queued()
    run = study.runs.get()
    for address in (study.get_absolute_url(), f"{study.get_absolute_url()}runs/", run.get_absolute_url()):
        assert f"{run.scores['AUC']:.3f}" in owner_client.get(address).text


def test_the_threshold_trades_precision_for_recall(run, owner_client):
    def at(threshold):
        return owner_client.get(f"{run.get_absolute_url()}threshold/", {"class": "yes", "threshold": threshold})

    assert [at(cut).context["cut"]["scores"]["Recall"].value for cut in (0, 1)] == pytest.approx([1, 0])
    assert [at(cut).status_code for cut in ("2", "nan", "high")] == [400] * 3


def test_two_runs_are_compared_on_the_items_they_share_and_give_advice(run, owner_client):
    answer(run.batch)
    later = retrain(run.study)
    page = owner_client.get(f"{run.study.get_absolute_url()}runs/compare/?run=1&run=2")
    comparison = page.context["comparison"]
    assert comparison["items"] == 50
    assert comparison["rows"][0][1]["F1"].value == pytest.approx(run.scores["F1"], abs=1e-4)
    assert "about 50 answers. They are likely to add" in owner_client.get(later.get_absolute_url()).text


def test_the_download_is_a_model_that_loads(run, owner_client, tmp_path):
    (tmp_path / "model.npz").write_bytes(owner_client.get(f"{run.get_absolute_url()}model/").getvalue())
    assert load_classifier(tmp_path / "model.npz").learner.classes == ["yes", "no"]


def test_annotators_see_no_run_and_researchers_change_none(run, client):
    address, runs = run.get_absolute_url(), f"{run.study.get_absolute_url()}runs/"
    sign_in(client, add_member(run.study, "ann"))
    reads = [runs, f"{runs}compare/", address, f"{address}threshold/", f"{address}model/"]
    assert {client.get(page).status_code for page in reads} == {403}
    sign_in(client, add_member(run.study, "ria", "researcher"))
    writes = [f"{runs}retrain/", f"{runs}cold-start/", f"{address}promote/", f"{address}label-corpus/"]
    assert {client.post(page).status_code for page in writes} == {403}


def test_what_the_pages_import_leaves_torch_alone():
    program = (
        "import sys, annotator.wsgi, annotator.urls, labeling.learning.tasks;"
        "import labeling.learning.texts.review, labeling.learning.texts.comparison;"
        "assert not {'torch', 'gensim', 'transformers'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0
