"""Whole tables of results, for coordinators. Scans in the inbox or in privacy review are omitted.

The querysets are lazy, so each is restricted to the scans whose exposure is recorded: a row that
is stored between the call and its evaluation cannot leave unrecorded.
"""

import datetime
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, Value, When

from labeling.readings.agreement import BLIND, BLIND_MEASUREMENT
from labeling.readings.blinding.exposure import is_exposed, is_read_by_others, record_exposure
from labeling.readings.models import Exposure, Measurement, Purpose, Reading, ReferenceLabel, Shown
from labeling.scans.models import ScanStatus
from labeling.scoring.models import Score
from labeling.studies.access import Access
from labeling.studies.models import Role, User

_NOT_BLIND = Value("It is not blind.")
_SUPERSEDED = Value("The reader's later blind revision is used.")


def export_readings(access: Access) -> QuerySet[Reading]:
    """Return every revision. `left_out` says why agreement does not use it, or is empty."""
    later_revisions = Reading.objects.filter(
        BLIND,
        scan=OuterRef("scan"),
        reader=OuterRef("reader"),
        purpose=OuterRef("purpose"),
        pk__gt=OuterRef("pk"),
    )
    left_out = Case(
        When(purpose=Purpose.ADJUDICATION, then=Value("It is an adjudication.")),
        When(~BLIND, then=_NOT_BLIND),
        When(Exists(later_revisions), then=_SUPERSEDED),
        default=Value(""),
    )
    readings = _filter_released(access, Reading.objects.all())
    return _expose_rows(access, readings, ~Q(reader=access.user)).annotate(left_out=left_out)


def export_labels(access: Access) -> QuerySet[ReferenceLabel]:
    labels = _filter_released(access, ReferenceLabel.objects.filter(current=True))
    return _expose_rows(access, labels, Q(is_read_by_others(access)))


def export_measurements(access: Access) -> QuerySet[Measurement]:
    """Return every revision. `left_out` says why agreement does not use it, or is empty."""
    later_revisions = Measurement.objects.filter(
        BLIND_MEASUREMENT, scan=OuterRef("scan"), reader=OuterRef("reader"), pk__gt=OuterRef("pk")
    )
    left_out = Case(
        When(retracted=True, then=Value("The reader retracted it.")),
        When(alpha_deg=None, then=Value("Its landmarks give no values.")),
        When(~BLIND_MEASUREMENT, then=_NOT_BLIND),
        When(Exists(later_revisions), then=_SUPERSEDED),
        default=Value(""),
    )
    measurements = _filter_released(access, Measurement.objects.all())
    return _expose_rows(access, measurements, ~Q(reader=access.user)).annotate(left_out=left_out)


def export_scores(access: Access) -> QuerySet[Score]:
    """Return the current scores, with the reference label's `label_adequate`."""
    scores = _filter_released(access, Score.objects.filter(current=True))
    record_exposure(access, scores.values_list("scan", flat=True), Shown.MODEL)
    label = export_labels(access).filter(scan=OuterRef("scan")).values("adequate")
    return scores.filter(is_exposed(access, Shown.MODEL)).annotate(label_adequate=Subquery(label))


def export_everything(access: Access) -> None:
    """Note that a whole data set has left, with all its labels and scores."""
    export_readings(access)
    export_measurements(access)
    export_scores(access)


def inherit_exposures(access: Access, *, author: User, until: datetime.datetime) -> None:
    """Record the download of a file of results that `author` finished exporting at `until`.

    The export recorded each of its rows for `author`, whatever state the scan is in now.
    """
    exposures = Exposure.objects.filter(scan__study=access.study, user=author, at__lte=until)
    for shown in Shown:
        record_exposure(access, exposures.filter(shown=shown).values_list("scan", flat=True), shown)
    # The author's own readings and measurements are no exposure for the author.
    for model in (Reading, Measurement):
        rows = model.objects.filter(scan__study=access.study, reader=author, created_at__lte=until)
        record_exposure(access, rows.values_list("scan", flat=True), Shown.READINGS)


def _filter_released[T: QuerySet[Any]](access: Access, rows: T) -> T:
    access.require(Role.COORDINATOR)
    return rows.filter(
        scan__study=access.study, scan__status=ScanStatus.READY, scan__needs_review=False
    )


def _expose_rows[T: QuerySet[Any]](access: Access, rows: T, by_others: Q) -> T:
    record_exposure(access, rows.filter(by_others).values_list("scan", flat=True), Shown.READINGS)
    return rows.filter(~by_others | Q(is_exposed(access, Shown.READINGS)))
