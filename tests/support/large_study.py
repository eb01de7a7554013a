"""A simulated study of any size, written straight into the database. Its scans look alike."""

import random
from dataclasses import asdict
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from labeling.jobs.file_ownership import allow_unowned_files
from labeling.readings.models import Dispute, Measurement, Reading, ReferenceLabel
from labeling.scans import pixels
from labeling.scans.models import Revision, Scan
from labeling.scoring.models import Drawing, Score
from labeling.scoring.services import analyse_scan
from labeling.scoring.versions import active_pair
from labeling.studies.models import AuditEvent, Exam, Patient, User
from tests.support.scans import simulated
from tests.support.study_history import add_history

SLOTS = [(s, m, r) for s in ("left", "right") for r in (1, 2) for m in ("neutral", "stressed")]
SPLITS = ("train", "train", "train", "validation", "test")


def _create(rows):
    rows = list(rows)
    return type(rows[0]).objects.bulk_create(rows, 2000) if rows else []


@transaction.atomic
def fill(study, count, *, unread=0.0, distinct=False, used=False, shape=(64, 128, 128)):
    """Adds ``count`` scored scans in visits of eight. All but ``unread`` get two readings.

    They share one file, unless each is to have a ``distinct`` copy. A ``used`` study also
    has what its readers and workers would have left behind.
    """
    rng, start, today = random.Random(count), study.patients.count(), timezone.localdate()
    study.readers_per_scan, study.train_after_labels = 2, 0
    study.save()
    readers = [User.objects.get_or_create(username=f"simulated-{n}")[0] for n in range(12)]
    for reader in readers:
        study.memberships.get_or_create(user=reader, role="reader")
    visits = count // len(SLOTS)
    patients = _create(
        Patient(
            study=study,
            code=f"S{n:06}",
            number=n,
            split=SPLITS[n % 5],
            sex="female",
            breech=n % 3 == 0,
        )
        for n in range(start, start + visits)
    )
    exams = _create(
        Exam(
            patient=patient,
            day=today - timedelta(days=700 * (visits - n) // visits),
            age_days=rng.randrange(150),
            site=f"Site {n % 4}",
            left_finding=rng.choice(["", "normal", "lax"]),
        )
        for n, patient in enumerate(patients)
    )
    scans = _create(
        Scan(
            study=study,
            exam=exam,
            side=side,
            manoeuvre=manoeuvre,
            repeat=repeat,
            operator=f"Operator {exam.pk % 9}",
            source_digest=f"{rng.getrandbits(256):064x}",
            uploaded_by=readers[0],
        )
        for exam in exams
        for side, manoeuvre, repeat in SLOTS
    )
    with allow_unowned_files():
        stored = pixels.store(study.pk, simulated(20, shape=shape)[0])
    shared = {f.attname: getattr(stored, f.attname) for f in Revision._meta.fields[2:]}
    revisions = [Revision(scan=scan, **shared) for scan in scans]
    for revision in revisions if distinct else ():
        with default_storage.open(stored.file.name) as file:
            revision.file = default_storage.save(stored.file.name, file)
    for scan, revision in zip(scans, _create(revisions), strict=True):
        scan.revision = revision
    own = Revision.objects.filter(scan=OuterRef("pk")).values("pk")
    study.scans.filter(pk__gte=scans[0].pk).update(status="ready", revision=Subquery(own))
    truths = {scan: rng.random() < 0.8 for scan in scans}
    _score(study, truths, rng)
    _read({s: truth for s, truth in truths.items() if rng.random() >= unread}, readers, rng)
    _create(
        AuditEvent(study=study, user=rng.choice(readers), action=action, subject=f"scan {scan.pk}")
        for scan in scans
        for action in ("uploaded", "viewed", "read", "viewed", "read")
    )
    if used:
        add_history(study, scans)


def _score(study, truths, rng):
    pair = active_pair(study)
    analysis = analyse_scan(scan=next(iter(truths)), pair=pair)
    details = asdict(analysis.result)
    columns = {name: details.pop(name) for name in Score.COLUMNS}

    def score(scan, adequate):
        hip = random.Random(f"{scan.exam_id} {scan.side}")
        fhc3d = hip.gauss(55, 9) - hip.expovariate(0.2) * (scan.manoeuvre == "stressed")
        values = {
            "adequate": adequate,
            "adequacy_probability": rng.random() / 2 + adequate / 2,
            "fhc3d_pct": round(fhc3d + rng.gauss(0, 1.5), 1),
            "alpha3d_deg": round(hip.gauss(62, 6) + rng.gauss(0, 1.5), 1),
            "decentred": rng.random() < 0.01,
        }
        return Score(
            scan=scan,
            revision=scan.revision,
            adequacy_version=pair.adequacy,
            anatomy_version=pair.anatomy,
            details=details | {"failed_criteria": [] if adequate else ["ilium"]},
            **columns | values | ({} if adequate else {"first_frame": None, "last_frame": None}),
        )

    scores = _create(score(scan, truth == (rng.random() < 0.95)) for scan, truth in truths.items())
    outlines = [asdict(one) for one in analysis.outlines if one.frame == columns["best_frame"]]
    _create(Drawing(score=one, outlines=outlines, curve=[]) for one in scores)


def _read(truths, readers, rng):
    def answer(scan, adequate):
        ends = {"first_frame": rng.randint(18, 23), "last_frame": rng.randint(38, 43)}
        rest = ends if adequate else {"reasons": [rng.choice(["ilium", "labrum", "artefact"])]}
        return {"scan": scan, "revision": scan.revision, "adequate": adequate, **rest}

    blind = {"saw_model": False, "saw_readings": False}
    disputed = {scan for scan in truths if rng.random() < 0.02}
    _create(
        Reading(reader=reader, seconds=rng.lognormvariate(3, 0.4), **blind, **answer(scan, verdict))
        for scan, truth in truths.items()
        for reader, verdict in zip(
            rng.sample(readers, 2), (truth, truth != (scan in disputed)), strict=True
        )
    )
    Scan.objects.filter(
        Exists(Reading.objects.filter(scan=OuterRef("pk"))), readings_done=0
    ).update(readings_done=2)
    _create(Dispute(scan=scan) for scan in disputed)
    _create(
        ReferenceLabel(source="agreement", **answer(scan, truth))
        for scan, truth in truths.items()
        if scan not in disputed
    )
    _create(
        Measurement(
            scan=scan,
            revision=scan.revision,
            reader=reader,
            landmarks={"frame": 30},
            **blind,
            **{name: rng.gauss(58, 6) for name in ("coverage_pct", "alpha_deg", "fhc3d_pct")},
        )
        for scan in list(truths)[::41]
        for reader in readers[:2]
    )
