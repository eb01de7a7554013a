"""What the person holding the probe needs: the last scan's verdict, and what is left to do."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from labeling.readings import blinding
from labeling.scans.lookup import operated_scans, visible_scans
from labeling.scans.models import Manoeuvre, Scan, Side
from labeling.scoring.models import Score
from labeling.studies.access import UPLOADERS, Access

RECENT = timedelta(hours=2)
REPEATS = {1: "Test", 2: "Retest"}
_STATES = {None: "Scoring", True: "Adequate", False: "Scan again"}


@dataclass(frozen=True)
class Bedside:
    stations: list[str]
    scan: Scan | None = None
    score: Score | None = None
    visit: list[tuple[str, list[str]]] | None = None
    """For each hip and manoeuvre, the state of its test and its retest."""


def bedside(access: Access, station: str) -> Bedside:
    access.require(*UPLOADERS)
    scans = visible_scans(access)
    scans = scans if access.coordinates else scans.filter(pk__in=operated_scans(access))
    sent = scans.exclude(station="").filter(created_at__gt=timezone.now() - RECENT)
    stations = sorted(set(sent.values_list("station", flat=True)))
    scan = (sent.filter(station=station) if station else sent).order_by("pk").last()
    if scan is None:
        return Bedside(stations)
    score = blinding.open_score(access, scan)
    if scan.exam is None:
        return Bedside(stations, scan, score)
    states: dict[tuple[str, str, int], str] = {}
    for one in visible_scans(access).filter(exam=scan.exam).order_by("pk"):
        slot, verdict = (one.side, one.manoeuvre, one.repeat), blinding.open_score(access, one)
        if states.get(slot) != "Adequate":
            states[slot] = _STATES[verdict.deciding_adequate if verdict else None]
    visit = [
        (
            f"{side.label}, {manoeuvre}",
            [states.get((side, manoeuvre, repeat), "Missing") for repeat in REPEATS],
        )
        for side in Side
        for manoeuvre in Manoeuvre
    ]
    return Bedside(stations, scan, score, visit)
