"""The demo study: simulated scans, operators and readers, scored by the real pipeline."""

import secrets
from itertools import count, product

from django.db import transaction

from labeling.jobs.models import Queue
from labeling.jobs.registry import Commit, job
from labeling.studies.accounts import create_account
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Demo, Role, Study, User
from labeling.studies.services import create_study


@transaction.atomic
def open_demo(*, password: str) -> User:
    """The demo's coordinator, now with ``password``. The first call also creates the study."""
    if demo := Demo.objects.first():
        demo.coordinator.set_password(password)
        demo.coordinator.save(update_fields=["password"])
        return demo.coordinator
    user = create_account(name=_unused("demo"), password=password)
    study = create_study(name="Demo study", creator=user, simulated=True)
    Study.objects.filter(pk=study.pk).update(readers_per_scan=2, enrolment_target=20)
    study.memberships.create(user=user, role=Role.ADJUDICATOR)
    study.memberships.update(lists_scores=True)
    readers = [create_account(name=_unused(f"simulated-reader-{n}"), password=None) for n in "abc"]
    for reader, role in product(readers, (Role.READER, Role.ADJUDICATOR)):
        study.memberships.create(user=reader, role=role)
    demo = Demo.objects.create(study=study, coordinator=user, reader=readers[0])
    demo.colleagues.set(readers[1:])
    add_patient.enqueue(study.pk)
    return user


def _unused(name: str) -> str:
    """Never take over a real person's account."""
    return (
        name
        if not User.objects.filter(username=name).exists()
        else f"{name}-{secrets.token_hex(2)}"
    )


@job("demo patient", Queue.CHORES)
def add_patient(study_id: int) -> Commit | None:
    """One patient a job, so that an export need not wait for the whole study."""
    from labeling.workflows.demo_scans import PATIENTS, simulate_visit  # noqa: PLC0415 - slow

    study = Study.objects.get(pk=study_id)
    codes = set(study.patients.values_list("code", flat=True))
    number = next(n for n in count(1) if _code(n) not in codes)
    if number > PATIENTS:
        return None
    store = simulate_visit(study, _code(number), number)

    def commit() -> None:
        if is_frozen(study) or study.patients.filter(code=_code(number)).exists():
            return
        store()
        if number < PATIENTS:
            add_patient.enqueue(study_id)

    return commit


def _code(number: int) -> str:
    return f"SIM-{number:02}"
