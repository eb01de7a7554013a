from typing import Any

from django import forms

from frontend.forms.editing import EditForm
from labeling.scans.details import MAX_MM, MIN_MM
from labeling.scans.models import Manoeuvre, Scan, Side
from labeling.studies.models import MAX_AGE_DAYS, Role, Study, User


class ScanActionForm(forms.Form):
    ACTIONS = {
        "urgent": "Read first",
        "routine": "Read in normal order",
        "assign": "Assign to reader",
        "release": "Return to the queue",
        "score": "Score again",
        "dealt": "Mark as dealt with",
        "reopen": "Mark as not dealt with",
    }

    action = forms.ChoiceField(choices=ACTIONS)
    reader = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Reader")
    scans = forms.ModelMultipleChoiceField(
        Scan.objects.none(), error_messages={"required": "Tick at least one scan."}
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        readers = User.objects.filter(memberships__study=study, memberships__role=Role.READER)
        self.fields["reader"].queryset = readers.order_by("username")  # type: ignore[attr-defined]
        self.fields["scans"].queryset = study.scans.all()  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.cleaned_data.get("action") == "assign" and not self.cleaned_data.get("reader"):
            raise forms.ValidationError("Choose the reader to assign the scans to.")


class DetailsForm(EditForm, forms.Form):
    patient = forms.CharField(label="Patient code", max_length=100)
    side = forms.ChoiceField(choices=[("", "Choose"), *Side.choices])
    manoeuvre = forms.ChoiceField(choices=Manoeuvre.choices)
    repeat = forms.IntegerField(min_value=1, max_value=999)
    day = forms.DateField(label="Day of the exam", widget=forms.DateInput({"type": "date"}))
    exam = forms.CharField(label="Name of the exam", max_length=100, required=False)
    age_days = forms.IntegerField(
        label="Age in days", min_value=0, max_value=MAX_AGE_DAYS, required=False
    )
    operator = forms.CharField(max_length=100, required=False)
    site = forms.CharField(max_length=100, required=False)

    def clean_day(self) -> str:
        return str(self.cleaned_data["day"])


def _millimetres(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=MIN_MM, max_value=MAX_MM, required=False)


class SpacingForm(forms.Form):
    row_mm = _millimetres("Between rows, mm")
    column_mm = _millimetres("Between columns, mm")
    frame_mm = _millimetres("Between frames, mm")
    parallel = forms.BooleanField(
        label="The frames are parallel and evenly spaced: not freehand, not a fan", required=False
    )


class ScanSpacingForm(EditForm, SpacingForm):
    """The spacing of a stored scan."""


class ProfileForm(SpacingForm):
    name = forms.CharField(label="Name of the scanner and setting", max_length=100)
    field_order = ["name"]


class TableForm(forms.Form):
    kind = forms.ChoiceField(choices={"roster": "A roster", "labels": "Existing labels"})
    table = forms.FileField()
