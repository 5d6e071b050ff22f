"""Markup in whatever a user can type stays text on every page, in the admin, and in charts and reports."""

from django.contrib.auth.models import User
from django.test import Client

from labeling.jobs.queue import enqueue
from labeling.jobs.running import run_here
from tests.crawling import crawl
from tests.fixtures import add_batch, sign_in, vote
from tests.labeling.furnished import furnish

MARKUP = """"'><zz onzz=1>{{7*191}}"""


def marked_study(make_study):
    options = [{"id": "yes", "text": f"a{MARKUP}", "class": f"y{MARKUP}"}, {"id": "no", "text": f"b{MARKUP}"}]
    example = [{"text": MARKUP, "answer": "yes", "why": MARKUP}]
    return make_study(
        name=f"Marked {MARKUP}",
        description=MARKUP,
        instructions=f"{MARKUP}\n\n[link](javascript:onzz)",
        positive=f"y{MARKUP}",
        questions=[{"id": "q", "prompt": MARKUP, "options": options}],
        examples=example,
        text={"model": "ngrams"},
    )


def test_markup_stays_text_everywhere(make_study, owner):
    User.objects.update(is_superuser=True, first_name=MARKUP)
    study = marked_study(make_study)
    furnish(study, owner, MARKUP)
    study.runs.all().delete()
    for number, item in enumerate(add_batch(study, [f"{MARKUP} {n % 3} word{n}" for n in range(30)])):
        vote(item, MARKUP, "yes" if number % 2 else "no")
    run_here("learning.retrain", study.pk)
    failed = enqueue("desk.random_batch", study.pk, size=2)
    type(failed).objects.filter(pk=failed.pk).update(state="failed", message=MARKUP)

    shown = {}
    for path, response in crawl(sign_in(Client(), owner), also_images=True):
        content = response.getvalue()
        if any(kind in response["Content-Type"] for kind in ("html", "svg")):
            shown[path] = content.decode()

    with_text = [path for path, page in shown.items() if "&lt;zz onzz=1&gt;" in page]
    assert len(with_text) > 40
    assert all(any(part in path for path in with_text) for part in ("/admin/", "report.html", "/label/", "/crowds/"))
    assert [path for path, page in shown.items() if "<zz" in page or '"javascript:' in page or "&gt;1337" in page] == []
