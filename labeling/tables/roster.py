"""A roster: patients, their risk factors and exams, and which file is which."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from labeling.scans import identity
from labeling.scans.details import Details
from labeling.studies.access import Access
from labeling.studies.enrolment import enrol, exam_for
from labeling.studies.models import MAX_AGE_DAYS, Exam, Finding, Patient
from labeling.tables import cells
from labeling.tables.columns import SCAN_COLUMNS
from labeling.tables.table import Column, RowImporter, Table

PATIENT_COLUMNS = {
    "sex": Column(cells.choice(female="f girl", male="m boy"), "gender"),
    "affected_hip": Column(
        cells.choice(left="l", right="r", bilateral="b both", neither="none"), "affectedside"
    ),
    "family_history": Column(
        cells.yes_or_no, "familialhistory familialhistoryofddh familyhistoryofddh"
    ),
    "first_born": Column(cells.yes_or_no, "firstbornchild"),
    "breech": Column(cells.yes_or_no, "breechpresentation"),
    "caesarean": Column(
        cells.yes_or_no,
        "caesareansection caesariansection caesarian cesarean cesareansection csection",
    ),
    "genetic_syndrome": Column(cells.yes_or_no, "syndrome"),
    "consent": Column(cells.choice(given="yes y true 1 x consented", pending=""), "consented"),
}
COLUMNS = {
    **SCAN_COLUMNS,
    "exam_date": Column(cells.day, "date scandate visitdate dateofexam dateofscan"),
    "birth_date": Column(cells.day, "dob dateofbirth born", private=True),
    "age_days": Column(cells.whole(0, MAX_AGE_DAYS), "ageindays"),
    "site": Column(cells.text, "centre center"),
    "operator": Column(cells.text, "sonographer"),
    "scanner": Column(cells.text),
    "finding": Column(
        cells.choice(**dict.fromkeys(Finding.values, "") | {"not_reducible": "irreducible"}),
        "clinicalfinding",
    ),
    "hospital_id": Column(cells.text, "mrn hospitalnumber dicomid", private=True),
    **PATIENT_COLUMNS,
}
_EXAM_FIELDS = ("site", "operator", "scanner")


def row_importer(access: Access, table: Table) -> RowImporter:
    if "patient" not in table.headings:
        raise ValidationError("A roster needs a patient column, with each patient's study code.")
    study = access.study
    said: dict[tuple[object, str], object] = {}

    def agree(subject: object, name: str, value: object) -> None:
        if said.setdefault((subject, name), value) != value:
            raise ValidationError({name: "An earlier row says otherwise."})

    def update(record: Patient | Exam, values: dict[str, Any], names: Iterable[str]) -> None:
        for name in (name for name in names if name in values):
            agree(record, name, values[name])
            setattr(record, name, values[name])
        record.save()

    def import_row(values: dict[str, Any]) -> str:
        if "patient" not in values:
            raise ValidationError({"patient": "Give the patient's study code."})
        known = study.patients.filter(code=values["patient"]).exists()
        patient = enrol(study=study, code=values["patient"])
        if "hospital_id" in values:
            patient.pseudonym = identity.pseudonym(study, values["hospital_id"])
            agree(patient, "hospital_id", patient.pseudonym)
            if study.patients.filter(pseudonym=patient.pseudonym).exclude(pk=patient.pk).exists():
                raise ValidationError({"hospital_id": "Another patient has this ID."})
        update(patient, values, PATIENT_COLUMNS)
        age, day = _age(values), values.get("exam_date")
        if day or "exam" in values:
            exam = exam_for(
                patient=patient,
                label=values.get("exam", ""),
                day=day or timezone.localdate(),
                age_days=age,
            )
            if day:
                agree(exam, "exam_date", day)
                exam.day = day
            # Test and retest may have different operators, so a file's own goes with the file.
            update(
                exam, values, [n for n in _EXAM_FIELDS if n != "operator" or "file" not in values]
            )
            if "finding" in values:
                if "side" not in values:
                    raise ValidationError({"side": "Give the side that this finding is for."})
                agree((exam, values["side"]), "finding", values["finding"])
                setattr(exam, f"{values['side']}_finding", values["finding"])
                exam.save()
        elif "finding" in values:
            raise ValidationError({"finding": "A finding needs an exam or its date."})
        elif "file" not in values and (age is not None or values.keys() & set(_EXAM_FIELDS)):
            raise ValidationError(
                "An age, site, operator or scanner needs an exam, its date or a file."
            )
        elif "site" in values:
            raise ValidationError({"site": "A site needs an exam or its date."})
        if "file" in values:
            if "side" not in values:
                raise ValidationError({"side": "Give the side that this file shows."})
            named = {name: values[name] for name in Details.__dataclass_fields__ if name in values}
            details = asdict(replace(Details(**named), age_days=age, day=str(day or "")))
            keys = identity.table_keys(study, values["file"])
            agree(keys[0], "file", details)
            for key in keys:
                study.expected_files.update_or_create(
                    key=key, path_key=keys[0], defaults={"details": details}
                )
        return "Known patient" if known else "New patient"

    return import_row


def _age(values: dict[str, Any]) -> int | None:
    """A birth date is turned into an age here, and goes no further."""
    if "birth_date" not in values or "exam_date" not in values:
        return values.get("age_days")
    age: int = (values["exam_date"] - values["birth_date"]).days
    if not 0 <= age <= MAX_AGE_DAYS:
        raise ValidationError({"birth_date": f"This makes the patient {age} days old at the exam."})
    if values.get("age_days", age) != age:
        raise ValidationError({"age_days": f"The two dates give {age} days."})
    return age
