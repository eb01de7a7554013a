from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, UsernameField

from labeling.studies.models import User
from labeling.studies.second_factor import check_code, has_device


def _code_field(label: str, *, required: bool) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    return forms.CharField(label=label, max_length=10, required=required, widget=widget)


class SignInForm(AuthenticationForm):
    code = _code_field("Authenticator code, if you have set one up", required=False)
    coded = False

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        user = self.get_user()
        if isinstance(user, User) and has_device(user):
            if not cleaned.get("code"):
                raise forms.ValidationError("Give the code from your authenticator app as well.")
            if not check_code(user, cleaned["code"]):
                raise forms.ValidationError("That code is wrong or used. Try the next one.")
            self.coded = True
        return cleaned


class CodeForm(forms.Form):
    code = _code_field("The six digits that the app shows", required=True)


class NewAccountForm(forms.Form):
    username = UsernameField(max_length=150)


class JoinForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, required=False)
