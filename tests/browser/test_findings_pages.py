from labeling.jobs.running import run_queued
from tests.browsing import serious_findings, sign_in_page


def test_an_owner_uploads_a_table_maps_it_and_downloads_the_image(page, live_server, study, tmp_path):
    (tmp_path / "rates.csv").write_text("State,Share\nOhio,0.1\nTexas,0.2\nAtlantis,0.3\n")
    sign_in_page(page, f"{live_server.url}/studies/{study.slug}/findings/", "owner")
    page.get_by_label("A table or a file of shapes").set_input_files(tmp_path / "rates.csv")
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Map", exact=True).click()
    page.wait_for_load_state()
    page.get_by_label("Table", exact=True).select_option("rates.csv")
    page.get_by_label("Regions").select_option("State")
    page.get_by_label("Values").select_option("Share")
    page.get_by_role("button", name="Run").click()
    page.wait_for_url("**/jobs/*/")
    run_queued()
    page.get_by_role("link", name="Continue").click()
    page.wait_for_load_state()

    assert page.get_by_alt_text("Map of Share").evaluate("image => image.naturalWidth") > 500
    assert page.get_by_role("cell", name="Atlantis").count() == 2
    assert serious_findings(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
