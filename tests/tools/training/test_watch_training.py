"""The record of a run is true and bounded, and watching changes nothing."""

import json
import random
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from micrograd.engine import Value as MicrogradValue

from tinygrad_nn import Value, nn, track_source, watch_training
from tinygrad_nn.tools.training.run import loss_history, training_record


def descend(parameters, lr):
    for p in parameters:
        p.data -= lr * p.grad
        p.grad = 0.0


@settings(max_examples=12)
@given(st.sampled_from([Value, MicrogradValue]), st.integers(1, 3), st.integers(2, 400))
def test_the_record_has_the_numbers_that_the_loop_saw(V, rows, steps):
    rng = random.Random(0)
    w, b = V(0.5), V(0.0)
    seen, losses = {}, []
    with watch_training(V) as run:
        for _ in range(steps):
            for _ in range(rows):
                x = rng.random()
                loss = (w * x + b - 2 * x) ** 2
                loss.backward()
                losses.append(loss.data)
            seen[len(losses)] = [w.data, b.data], [w.grad, b.grad]
            descend([w, b], 0.01)
    [training] = run._record.trainings
    assert [weight.name for weight in training.weights] == ["w", "b"]
    updates = training.updates()
    assert [x.last_pass for x in updates[:80]] == list(seen)[:80]
    for update in updates:
        assert (list(update.before), list(update.gradients)) == seen[update.last_pass]
    [history] = training.histories.values()
    for point in history.points:
        own = losses[point.first_pass - 1 :][: point.count]
        assert point.total == pytest.approx(sum(own))
    assert history.passes == len(losses)


def test_a_long_run_is_kept_in_bounded_memory_to_its_end():
    w = Value(5.0)
    with watch_training() as run:
        for _ in range(20_000):
            (w * w).backward()
            descend([w], 1e-4)
    [training] = run._record.trainings
    [history] = training.histories.values()
    assert len(training.updates()) <= training_record.MOST_UPDATES + 1
    assert len(history.points) <= loss_history.MOST_POINTS
    assert len(training.surveys) < 12 and training.updates()[-1].last_pass > 18_000


def test_a_data_set_of_values_is_not_read_all_the_time():
    rows = [Value(i / 500) for i in range(500)]
    w = Value(0.0)
    with watch_training() as run:
        for x in rows[:20]:
            ((w * x - 1) ** 2).backward()
            descend([w], 0.1)
    assert len(run._record.trainings[0].weights) < 5


@pytest.mark.parametrize("V", [Value, MicrogradValue])
def test_the_class_is_left_as_it_was_and_no_later_graph_is_kept(V):
    before = dict(vars(V))
    w = V(1.0)
    with watch_training(V) as run:
        for _ in range(5):
            product = w * 3
            (product**2).backward()
            descend([w], 0.01)
    assert dict(vars(V)) == before and run.findings == []
    if V is Value:  # micrograd's nodes are in cycles
        assert product.source is None
        product = weakref.ref(product)
        assert product() is None


def test_it_can_be_read_inside_the_block_and_holds_track_source():
    w = Value(1.0)
    with watch_training() as run:
        for _ in range(6):
            with track_source():
                loss = w * w
                loss.backward()
            assert loss.source.endswith("loss = w * w")
            w.data -= 0.01 * w.grad
        assert [finding.kind for finding in run.findings] == ["leftover"]


def test_an_engine_that_was_not_named_gets_a_hint():
    with watch_training() as run:
        (MicrogradValue(1.0) * 2).backward()
    assert "watch_training(MyValue)" in str(run)


def test_an_engine_that_cannot_be_read_still_runs():
    w = MicrogradValue(1.0)
    with watch_training(MicrogradValue) as run:
        spare = MicrogradValue(0.0)
        for _ in range(3):
            (w * w).backward()
            vars(spare).pop("grad", None)
    assert w.grad == 6 and "could not be watched: AttributeError" in str(run)


def test_saving(tmp_path):
    model = nn.MLP(1, [2, 1], "tanh", seed=0)
    with watch_training() as run:
        for _ in range(6):
            (model([1]) ** 2).backward()
            descend(model.parameters(), -0.01)
    run.save(tmp_path / "run.json")
    report = json.loads((tmp_path / "run.json").read_text())
    [finding] = report["findings"]
    assert report["passes"] == 6 and finding["text"] == run.findings[0].text
    assert list(finding) == ["kind", "names", "where", "first_pass", "text"]
    run.save(tmp_path / "run.html")
    assert "Uphill, from pass 1" in (tmp_path / "run.html").read_text("utf-8")
    assert "<iframe" in run._repr_html_()
    with pytest.raises(ValueError, match=r"\.html or \.json"):
        run.save(tmp_path / "run.txt")
