"""Patients: the list, both hips over their visits, the exam's report, and withdrawal."""

from copy import copy
from importlib import import_module

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from frontend.forms.filters import SearchForm
from frontend.forms.patients import ExamForm, NewPatientForm, PatientForm
from frontend.views.common import attachment, changes, checked, from_address, reporting, study_page
from labeling.reports.visits import visits
from labeling.studies import patients as records
from labeling.studies.access import access_to
from labeling.studies.eligibility import with_eligibility
from labeling.studies.empty_records import delete_exam, delete_patient
from labeling.studies.models import Patient, Role
from labeling.workflows.withdrawal import withdraw

PAGE_SIZE = 50


def patients(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if request.method == "POST":
        with reporting(request):
            made = records.enrol_patient(access=access, **checked(NewPatientForm(request.POST)))
            return redirect("patient", made.pk)
    words = from_address(request, SearchForm)["patient"]
    found = access.study.patients.filter(code__icontains=words).order_by("-number")
    page = Paginator(found.values_list("pk", flat=True), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    rows = with_eligibility(found.filter(pk__in=list(page))).annotate(
        visits=Count("exams", distinct=True), scans=Count("exams__scans"), last=Max("exams__day")
    )
    return study_page(request, access, "patients", page=page, rows=rows)


def patient(request: HttpRequest, patient_id: int) -> HttpResponse:
    access, patient = records.open_patient(request.user, patient_id)
    if "delete" in request.POST:
        with reporting(request):
            delete_patient(access=access, patient=patient)
            messages.success(request, f"The patient {patient.code} is deleted.")
            return redirect("patients", patient.study_id)
        return redirect("patient", patient_id)
    form = PatientForm(request.POST or None, instance=copy(patient), label_suffix="")
    if form.is_valid():
        with reporting(request, "Saved."):
            records.describe_patient(access=access, patient=patient, facts=changes(form))
        return redirect("patient", patient_id)
    access.record_once("viewed", f"patient {patient_id}")
    seen = visits(access, patient)
    return study_page(
        request,
        access,
        "patient",
        patient=with_eligibility(Patient.objects.all()).get(pk=patient_id),
        form=form,
        visits=[
            (one, ExamForm(instance=one.exam, auto_id=f"exam{one.exam.pk}-%s", label_suffix=""))
            for one in seen
        ],
        scanned_exams=set(patient.exams.exclude(scans=None).values_list("pk", flat=True)),
        rows=[row for one in seen for hip in one.hips for row in hip.rows],
    )


@require_POST
def exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    access, exam = records.open_exam(request.user, exam_id)
    if "delete" in request.POST:
        with reporting(request, "The exam is deleted."):
            delete_exam(access=access, exam=exam)
        return redirect("patient", exam.patient_id)
    with reporting(request, "Saved."):
        facts = changes(ExamForm(request.POST, instance=copy(exam)))
        records.describe_exam(access=access, exam=exam, facts=facts)
    return redirect("patient", exam.patient_id)


@require_POST
def exam_report(request: HttpRequest, exam_id: int) -> HttpResponse:
    access, exam = records.open_exam(request.user, exam_id)
    pdf = import_module("labeling.reports.documents.exam").exam_report(access=access, exam=exam)
    return attachment(pdf, "application/pdf", f"exam-{exam_id}.pdf")


@require_POST
def withdraw_consent(request: HttpRequest, patient_id: int) -> HttpResponse:
    access, patient = records.open_patient(request.user, patient_id)
    with reporting(
        request, "Their scans, readings and scores, and all stored exports, are erased."
    ):
        if request.POST.get("code", "").strip() != patient.code:
            raise ValidationError("That is not this patient's code, so nothing was erased.")
        withdraw(access=access, patient=patient)
    return redirect("patient", patient_id)
