from django import forms

from frontend.forms.editing import EditForm
from labeling.studies.models import MAX_AGE_DAYS, Consent, Exam, Finding, Patient

_UNKNOWN = ("", "Not recorded")


class NewPatientForm(forms.Form):
    code = forms.CharField(max_length=100)


class PatientForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    consent = forms.ChoiceField(
        choices=[_UNKNOWN, *(one for one in Consent.choices if one[0] != Consent.WITHDRAWN)],
        required=False,
    )
    sex = forms.ChoiceField(
        choices=[_UNKNOWN, ("female", "Female"), ("male", "Male")], required=False
    )
    affected_hip = forms.ChoiceField(
        choices=[
            _UNKNOWN,
            *((v, v.capitalize()) for v in ("left", "right", "bilateral", "neither")),
        ],
        required=False,
    )

    class Meta:
        model = Patient
        fields = [
            *("consent", "genetic_syndrome", "sex", "affected_hip"),
            *("family_history", "first_born", "breech", "caesarean"),
        ]


class ExamForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    day = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    age_days = forms.IntegerField(
        label="Age in days", min_value=0, max_value=MAX_AGE_DAYS, required=False
    )

    left_finding = forms.ChoiceField(choices=[_UNKNOWN, *Finding.choices], required=False)
    right_finding = forms.ChoiceField(choices=[_UNKNOWN, *Finding.choices], required=False)

    class Meta:
        model = Exam
        fields = ["day", "age_days", "site", "left_finding", "right_finding"]

    def clean_day(self) -> object:
        if not self.cleaned_data["day"] and "day" in self.data:
            raise forms.ValidationError("Give the day of the exam.")
        return self.cleaned_data["day"] or self.initial["day"]
