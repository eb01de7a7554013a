"""Graf types."""

import pytest

from inference.metrics.graf import classify_graf_type


@pytest.mark.parametrize(
    ("alpha", "beta", "decentred", "age", "expected"),
    [
        (60, 50, False, None, "I"),
        (59.9, 50, False, 84, "IIa"),
        (50, 50, False, 85, "IIb"),
        (55, 50, False, None, "IIa or IIb"),
        (49.9, 77, False, 1, "IIc"),
        (43, 77.1, False, 1, "D"),
        (45, None, False, 1, "IIc or D"),
        (42.9, 50, False, 1, "III or IV"),
        (65, 50, True, 1, "III or IV"),
        (46, 85, True, 1, "D"),
        (46, 70, True, 1, "III or IV"),
        (46, None, True, 1, "D, III or IV"),
        (None, None, False, 1, None),
    ],
)
def test_the_type_follows_grafs_table(alpha, beta, decentred, age, expected):
    actual = classify_graf_type(alpha, beta, adequate=True, decentred=decentred, age_days=age)
    assert actual == expected


@pytest.mark.parametrize("decentred", [False, True])
def test_an_inadequate_scan_has_no_type(decentred):
    assert classify_graf_type(43.2, 60, adequate=False, decentred=decentred) is None
