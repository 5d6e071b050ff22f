import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from labeling.cohorts.companion import open_queries
from labeling.cohorts.filing import delete_subcategory, file_cluster, rename_category, save_subcategory
from labeling.cohorts.models import Cluster
from labeling.cohorts.stored_taxonomy import current_taxonomy
from models_ml.errors import InputError
from models_ml.settings import Privacy
from tests.fixtures import add_member, sign_in

FILES = {
    "subcats": "subcat,topcat\nFever,Safety\nClots,Safety\n=Travel,<b>Rules</b>\n",
    "clusters": "cluster_id,subcat1,subcat2\n0,Fever,=Travel\n1,,\n",
    "urls": "URL,num_clicks,num_users,cluster_id\nhttp://a.example,30,20,0\nhttp://rare.example,9,4,0\n",
}


def upload(client, study, **changes):
    files = {part: SimpleUploadedFile(f"{part}.csv", (FILES | changes)[part].encode()) for part in FILES}
    page = f"/studies/{study.slug}/taxonomy/"
    return client.post(f"{page}import/", changes | files, follow=True, headers={"Referer": page}).text


@pytest.fixture
def study(make_study, owner_client):
    study = make_study("vaccine-intent")
    assert "Imported 2 categories, 3 subcategories and 2 clusters" in upload(owner_client, study)
    return study


def named(study, *names):
    return [study.subcategories.get(name=name) for name in names]


def test_an_import_replaces_a_taxonomy_only_when_told_to(study, owner_client):
    smaller = {"subcats": "subcat,topcat\nFever,Safety\n", "clusters": "cluster_id,subcat1\n0,Fever\n"}
    assert "has a taxonomy already" in upload(owner_client, study, **smaller)
    assert study.subcategories.count() == 3
    upload(owner_client, study, replace="on", **smaller)
    assert (study.subcategories.count(), Cluster.objects.of(study).count()) == (1, 1)


def test_a_faulty_import_changes_nothing(study, owner_client):
    page = upload(owner_client, study, replace="on", urls="URL,cluster_id\nhttp://a.example,7\n")
    assert "urls.csv, row 2" in page
    assert Cluster.objects.of(study).count() == 2


def test_names_stay_text_in_pages_and_exports(study, owner_client):
    for page in ("taxonomy/", "clusters/"):
        assert "<b>Rules" not in owner_client.get(f"/studies/{study.slug}/{page}").text
    assert "\n=Travel" not in owner_client.get(f"/studies/{study.slug}/taxonomy/taxonomy_subcats.csv").text


def test_a_url_under_the_floor_is_neither_shown_nor_exported(study, owner_client):
    for page in ("taxonomy/taxonomy_urls.csv", f"clusters/{Cluster.objects.get(key='0').pk}/"):
        text = owner_client.get(f"/studies/{study.slug}/{page}").text
        assert "a.example" in text
        assert "rare.example" not in text


def test_raising_the_floor_hides_queries_that_were_stored():
    assert open_queries(Cluster(queries=[["common", 500], ["rarer", 60]]), Privacy(query_users=100)) == ["common"]


def test_an_export_imports_as_the_same_taxonomy(study, make_study, tmp_path):
    other = make_study("vaccine-intent")
    call_command("taxonomy", study.slug, "-o", tmp_path)
    call_command("taxonomy", other.slug, "--import", tmp_path)
    assert current_taxonomy(other).filings().equals(current_taxonomy(study).filings())


def test_a_cluster_takes_at_most_two_subcategories_of_its_own_study(study, make_study, owner):
    cluster = Cluster.objects.get(key="1")
    with pytest.raises(InputError, match="at most two"):
        file_cluster(cluster, owner, named(study, "Fever", "Clots", "=Travel"))
    with pytest.raises(InputError, match="another study"):
        file_cluster(cluster, owner, [save_subcategory(make_study(), owner, "Other", "Other")])
    file_cluster(cluster, owner, named(study, "Clots", "Clots"))
    assert Cluster.objects.values_list("first__name", "second").get(key="1") == ("Clots", None)


def test_deleting_a_subcategory_leaves_the_cluster_in_its_other_one(study, owner):
    delete_subcategory(*named(study, "Fever"), owner)
    assert current_taxonomy(study).assignments("subcategory").tolist() == ["=Travel"]


def test_names_that_differ_by_case_are_one_name(study, owner):
    assert save_subcategory(study, owner, " safety ", "Rash").category == "Safety"
    with pytest.raises(InputError, match="“Fever” already"):
        save_subcategory(study, owner, "Safety", "FEVER")
    rename_category(study, owner, "<b>Rules</b>", "SAFETY")
    assert set(study.subcategories.values_list("category", flat=True)) == {"Safety"}


def test_researchers_only_read_and_annotators_see_nothing(study, client):
    base, cluster = f"/studies/{study.slug}/", Cluster.objects.get(key="1")
    pages = ["cohorts/", "clusters/", f"clusters/{cluster.pk}/", "taxonomy/", "taxonomy/taxonomy_urls.csv"]
    writes = [f"clusters/{cluster.pk}/{action}/" for action in ("file", "split")]
    writes += [f"taxonomy/{action}/" for action in ("import", "subcategories", "categories")]
    for role, status in (("researcher", 200), ("annotator", 403)):
        sign_in(client, add_member(study, role, role))
        assert {client.get(base + page).status_code for page in pages} == {status}
        assert {client.post(base + page).status_code for page in writes} == {403}


def test_the_papers_taxonomy_is_counted_and_drawn(make_study, owner_client, shared_data, capsys):
    study = make_study("vaccine-intent")
    call_command("taxonomy", study.slug, "--import", shared_data / "taxonomy")
    assert "8 categories, 36 subcategories and 156 clusters" in capsys.readouterr().out
    assert "S-Eerie" in owner_client.get(f"/studies/{study.slug}/taxonomy/treemap.svg").text
