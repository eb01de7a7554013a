"""A new study's Overview lists the first steps."""


def test_an_absent_worker_does_not_hide_the_first_steps(cast):
    page = cast.owner.page(cast.at(""))
    assert "No training worker is running" in page
    assert "First steps" in page


def test_the_first_steps_end_with_the_first_patient(cast):
    cast.upload()
    assert "First steps" not in cast.owner.page(cast.at(""))


def test_a_filter_that_matches_no_patient_shows_no_first_steps(cast):
    cast.upload()
    assert "First steps" not in cast.owner.page(cast.at("?since=2000-01-01&until=2000-01-02"))
