import pytest

from labeling.corpus.batches import create_batch, create_random_batch, discard
from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item, Label, Source, Task
from labeling.corpus.sampling import draw_random, random_share
from labeling.desk.batches import open_batch
from models_ml.errors import InputError
from tests.fixtures import add_batch, add_items


def outside_ids(draws):
    names = dict(Item.objects.values_list("pk", "external_id"))
    return [names[item] for item in draws["item"]]


def test_batches_take_successive_stretches_of_one_order(make_study):
    study, twin = make_study(), make_study()
    add_items(study, 100), add_items(twin, 100)
    first = draw_random(study, 10)
    open_batch(create_batch(study, [], first))
    second = draw_random(study, 15)
    assert outside_ids(first) + outside_ids(second) == outside_ids(draw_random(twin, 25))
    assert (set(first["probability"]), set(second["probability"])) == ({0.1}, {0.25})


def test_another_seed_gives_another_order(make_study):
    studies = [make_study(seed=seed) for seed in (0, 1)]
    for study in studies:
        add_items(study, 100)
    assert outside_ids(draw_random(studies[0], 10)) != outside_ids(draw_random(studies[1], 10))


def test_a_declined_batch_gives_its_stretch_back(study):
    add_items(study, 50)
    first = draw_random(study, 5)
    discard(create_batch(study, [], first))
    assert draw_random(study, 5).equals(first)
    assert not Task.objects.exists()


def test_an_item_that_was_picked_before_it_was_drawn_gets_full_overlap(make_study):
    study = make_study(overlap={"adaptive": True})
    add_batch(study, 10)
    open_batch(create_batch(study, [], draw_random(study, 3)))
    assert sorted(Task.objects.values_list("needed", flat=True)) == [1] * 7 + [3] * 3
    assert set(random_share(study)["probability"]) == {0.3}


def test_each_import_has_its_own_inclusion_probability(study):
    for size in (20, 200):
        add_items(study, size, source=Source.objects.create(study=study, published=True))
        open_batch(create_random_batch(study, 10))
    draws = random_share(study)
    assert (1 / draws["probability"]).sum() == pytest.approx(220)


def test_an_unfinished_import_and_duplicates_are_never_drawn(study):
    [original] = add_items(study, 1)
    add_items(study, 5, duplicate_of=original)
    add_items(study, 5, source=Source.objects.create(study=study))
    assert create_random_batch(study, 10).tasks.get().item == original
    with pytest.raises(InputError, match="no items left"):
        create_random_batch(study, 10)


def test_sources_rank_whatever_order_they_are_written_in(study):
    [item] = add_items(study, 1)
    seen = []
    for column in ("consensus", "model", "adjudicated", "rule"):
        write_labels(study, [column], [(item.pk, f"from {column}")])
        seen.append(Label.objects.values_list("source", flat=True).get())
    assert seen == ["consensus", "consensus", "adjudicator", "adjudicator"]
