"""A study with a scan in each state, whose every result holds a marker that names its scan."""

import io
import re
import zipfile
from dataclasses import dataclass

import pypdfium2

from inference.scoring.result import MEASUREMENTS
from labeling.readings.models import Exposure, Measurement, Reading, ReferenceLabel, Shown
from labeling.scans.models import Scan
from labeling.scoring.models import Drawing, Score
from labeling.studies.models import Patient
from tests.platform.conftest import INADEQUATE, Member
from tests.support.scans import MARKS, as_nifti, coded, unique
from tests.support.study_history import add_training_run

# A numeric marker starts a number. The digits of a fraction or of microseconds are not a marker.
_MARKER_PATTERNS = {
    Shown.MODEL: re.compile(r"(?<![\d.])(?:9,?0(\d\d)\.7(?!\d)|\b6000(\d\d)\b)|advice-(\d\d)"),
    Shown.READINGS: re.compile(r"(?<![\d.])(?:7,?0(\d\d)\.3(?!\d)|\b8000(\d\d)\b)|comment-(\d\d)"),
}


@dataclass(frozen=True)
class MarkedStudy:
    scan_ids: dict[str, int]
    """By state. A marker holds its scan's index in this dictionary."""

    def find_markers(self, content):
        """Return the `(state, shown)` of each marker in a response body or a file."""
        text = extract_text(content)
        states = list(self.scan_ids)
        return {
            (states[index], shown)
            for shown, pattern in _MARKER_PATTERNS.items()
            for groups in pattern.findall(text)
            if (index := int("".join(groups))) < len(states)
        }

    def get_exposures(self, user):
        """Return the `(state, shown)` of each of the exposures of `user`."""
        states = {scan_id: state for state, scan_id in self.scan_ids.items()}
        rows = Exposure.objects.filter(user=user).values_list("scan", "shown")
        return {(states[scan_id], shown) for scan_id, shown in rows}


def extract_text(content):
    if content.startswith(b"%PDF"):
        pages = pypdfium2.PdfDocument(content)
        return "\n".join(page.get_textpage().get_text_range() for page in pages)
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [name for name in archive.namelist() if name.endswith((".csv", ".json", ".xml"))]
        return "\n".join(extract_text(archive.read(name)) for name in names)
    return content.decode(errors="replace")


def create_marked_study(cast):
    """Fill `cast.study`. It has four infants, so no figure of infants may show a marker.

    Only the answers of `cast.second` and of a third reader are marked.
    """
    cast.configure(readers_per_scan=2)
    third = Member("third", cast.study, "reader")
    north = {"patient": "A", "site": "North"}
    scan_ids = {
        "ready": cast.upload(side="right", **north),
        "paired neutral": cast.upload(**north),
        "paired stressed": cast.upload(manoeuvre="stressed", **north),
        "privacy review": cast.upload(patient="B", site="North"),
        "paired with review": cast.upload(patient="B", site="North", manoeuvre="stressed"),
        "read by others": cast.upload(patient="C", operator="Lone"),
        "read by all": cast.upload(patient="C", side="right"),
        "adjudicated": cast.upload(patient="D"),
        "disputed": cast.upload(patient="D", side="right"),
        "inbox": cast.upload(patient="", side="", match=True),
        "refused": cast.upload(b"not a scan"),
    }
    for state in ("paired neutral", "paired stressed", "privacy review", "read by others"):
        for reader in (cast.second, third):
            reader.read(scan_ids[state])
            response = reader.api("POST", f"scans/{scan_ids[state]}/measurements/", **MARKS)
            assert response.status_code == 201
    for reader in (cast.second, cast.reader, cast.owner):
        reader.read(scan_ids["read by all"])
    for state in ("adjudicated", "disputed"):
        cast.second.read(scan_ids[state])
        third.read(scan_ids[state], **INADEQUATE)
        case = cast.judge.next_case(cast.study)
        if state == "adjudicated":
            assert cast.judge.submit(case).status_code == 201
    cast.reader.next_case(cast.study)
    cast.owner.next_case(cast.study)
    Patient.objects.update(split="test")
    add_training_run(cast.study)
    scan_ids["processing"] = cast.post_file(as_nifti(unique(coded())), **north).json()["id"]
    Scan.objects.filter(pk=scan_ids["privacy review"]).update(needs_review=True)
    for index, scan_id in enumerate(scan_ids.values()):
        _mark_scan(cast.study, scan_id, index, [cast.second.user, third.user])
    at_bedside = Scan.objects.filter(pk__in=[scan_ids["ready"], scan_ids["inbox"]])
    at_bedside.update(station="SCANNER")
    Score.objects.filter(scan__in=at_bedside).update(adequate=False)  # So the advice is shown.
    Exposure.objects.all().delete()
    return MarkedStudy(scan_ids)


def _mark_scan(study, scan_id, index, readers):
    model_value = 9000.7 + index
    for score in Score.objects.filter(scan=scan_id):
        details = score.details | {
            "reasons": [f"advice-{index:02}"],
            "uncertainty": dict.fromkeys(MEASUREMENTS, 1.0),
            "unmeasured": {},
        }
        values = dict.fromkeys(MEASUREMENTS, model_value)
        frames = {"first_frame": 1, "last_frame": 600000 + index}
        Score.objects.filter(pk=score.pk).update(adequate=True, details=details, **values, **frames)
    Drawing.objects.filter(score__scan=scan_id).update(curve=[model_value])
    readings = Reading.objects.filter(scan=scan_id, reader__in=readers)
    readings.update(comment=f"comment-{index:02}")
    for labels in (readings, ReferenceLabel.objects.filter(scan=scan_id)):
        labels.filter(adequate=True).update(last_frame=800000 + index)
    reader_values = dict.fromkeys(("fhc3d_pct", "coverage_pct", "alpha_deg"), 7000.3 + index)
    Measurement.objects.filter(scan=scan_id).update(**reader_values)
    for model in (Score, Measurement):  # A pair's ΔFHC3D is then its neutral scan's marker.
        model.objects.filter(scan=scan_id, scan__manoeuvre="stressed").update(fhc3d_pct=0)
    for entry in study.runs.get().snapshot.filter(scan=scan_id):
        entry.prediction |= {"probability": 0.9, "last_frame": 600000 + index}
        entry.save()
