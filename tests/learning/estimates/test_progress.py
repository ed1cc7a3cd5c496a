import numpy as np
import pytest

from annotate_server.learning.estimates import progress
from annotate_server.learning.estimates.report import remembered


def report(part, values, first=0):
    return {part: {"items": list(range(first, first + len(values))), "values": values}}


def test_versions_are_compared_on_the_audit_labels_that_they_share():
    change = progress.Change.between(
        report("correct", [0] * 20 + [1] * 30), report("correct", [1] * 90, first=10)
    )
    assert change == progress.Change(shared=40, mended=10, broken=0)
    assert 0 < change.gain()["low"] < change.gain()["value"] == 0.25 < change.gain()["high"]
    assert progress.Change.between({}, report("correct", [1] * 90)) is None


@pytest.mark.parametrize(
    ("mended", "broken", "fell"), [(0, 0, False), (2, 5, False), (1, 14, True), (14, 1, False)]
)
def test_only_a_fall_beyond_chance_counts(mended, broken, fell):
    assert progress.Change(100, mended, broken).fell is fell


def test_stability_notices_a_rare_class_and_follows_class_ids():
    earlier = report("predicted", [1] * 10 + [0] * 490)
    halved = progress.stability(earlier, report("predicted", [1] * 5 + [0] * 495), ([7, 8], [7, 8]))
    assert halved["agreement"] == 0.99
    assert halved["lopsided"]
    assert not halved["stable"]
    assert progress.stability(earlier, report("predicted", [0] * 10 + [1] * 490), ([7, 8], [8, 7]))["stable"]


def test_the_gain_is_no_more_than_what_changed():
    earlier = report("predicted", [0, 1, 2, 3] * 125)
    later = report("predicted", [3, 2, 1, 0] * 5 + [0, 1, 2, 3] * 120)
    stability = progress.stability(earlier, later, (range(4), range(4)))
    gain = progress.Change(100, 7, 1).gain(stability)
    assert not stability["lopsided"]
    assert gain["value"] == pytest.approx(0.04)
    assert gain["low"] < gain["value"] < gain["high"] < 0.07


def test_naming_one_class_for_everything_is_not_stable():
    constant = report("predicted", [0] * 500)
    assert not progress.stability(constant, constant, ([1, 2], [1, 2]))["stable"]


def test_half_the_width_takes_four_times_the_labels():
    interval = {"low": 0.5, "high": 0.75}
    assert progress.labels_for_width(interval, 50, 0.125) == 150
    assert progress.labels_for_width(interval, 50, 0.3) == 0
    assert progress.labels_for_width(None, 0, 0.1) == 385


def test_the_reserve_still_holds_some_when_the_model_sees_none():
    known = {"labels": [320, 80], "reserved_labels": [0, 0], "unlabeled_shares": [1, 0], "estimates": None}
    assert progress.unfound(known | {"reserve": 0.2}, 1, 5000)["value"] == 20
    assert progress.unfound(known | {"reserve": 0.0}, 1, 5000)["value"] == 0
    assert progress.unfound(known | {"reserve": 0.2}, 1, 400)["value"] == 0


def test_finding_more_than_the_audit_sample_allows_for_does_not_mean_that_none_are_left():
    none_of_60 = {"classes": [{"share": {"value": 0, "low": 0, "high": 0.049}}]}
    known = {"labels": [100], "labeled_items": 300, "unlabeled_shares": [0.01], "reserve": 0}
    audit = {"estimates": none_of_60, "audit_size": 60, "effective_size": 60, "audit_labels": [0]}
    found = progress.unfound(known | audit, 0, 2000)
    assert found["low"] == 0 < found["value"] == 17 < found["high"] < 150


def test_the_copies_of_one_item_do_not_crowd_out_the_others():
    digests = np.repeat(np.array([1, 2], np.uint64), 700)
    assert remembered(digests, digests)["items"] == [1, 2]
