from typing import Any

from django import forms

from frontend.forms.editing import EditForm
from inference.settings import Architecture
from labeling.scoring.models import ARCHITECTURES
from labeling.studies.models import Role, Study, User
from labeling.training.options import LIMITS


class NewStudyForm(forms.Form):
    name = forms.CharField(label="Name of a new study", max_length=200)


class SettingsForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Study
        fields = [
            *("name", "enrolment_target", "readers_per_scan", "tolerance_frames"),
            *("repeat_percent", "assisted", "least_sure_first", "method"),
        ]


class RetrainingForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Study
        fields = ["train_after_labels", "train_every_days", "promotion_needs_approval"]


def _setting(name: str, label: str, field: type[forms.IntegerField] = forms.IntegerField) -> Any:
    low, high = LIMITS[name]
    made = field(label=label, min_value=low, max_value=high, required=False)  # type: ignore[arg-type]
    made.widget.attrs["placeholder"] = "Default"
    return made


class RunForm(forms.Form):
    architecture = forms.ChoiceField(label="Network", choices=ARCHITECTURES, required=False)
    epochs = _setting("epochs", "Epochs")
    learning_rate = _setting("learning_rate", "Learning rate", forms.FloatField)
    batch = _setting("batch", "Batch")
    filters = _setting("filters", "First filters (the paper's two)")
    side = _setting("side", "Frame size (the paper's two)")

    def clean_architecture(self) -> str:
        return str(self.cleaned_data["architecture"] or Architecture.DEFAULT)


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(choices=Role.choices, required=False)
    site = forms.CharField(max_length=100, required=False)


class MemberForm(RolesForm):
    loaded_roles = forms.CharField(required=False)
    username = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        widget=forms.TextInput,
        error_messages={"invalid_choice": "No account has that username. Invite them instead."},
    )


class InvitationForm(RolesForm):
    note = forms.CharField(max_length=100, required=False)
