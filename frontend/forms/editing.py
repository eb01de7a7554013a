"""Forms that edit a stored record, and refuse an edit made from a stale page."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

LOADED_VALUES = "loaded_values"


class EditForm(forms.BaseForm):
    """Carries the values that the page was loaded with in a hidden field."""

    is_stale = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored_values = {name: _to_text(self[name].initial) for name in self.fields}
        # After Back, a browser would put old values beside the new hidden field.
        for field in self.fields.values():
            field.widget.attrs["autocomplete"] = "off"
        self.fields[LOADED_VALUES] = forms.JSONField(
            widget=forms.HiddenInput, required=False, initial=self._stored_values
        )

    def require_current(self) -> None:
        """Raise `ValidationError` if saving would undo a change made since the page loaded."""
        loaded_values = self.cleaned_data.pop(LOADED_VALUES, None)
        submitted_values = {name: _to_text(self.cleaned_data[name]) for name in self._stored_values}
        # Submitted values that equal the stored ones are a repeated request.
        if not isinstance(loaded_values, dict) or self._stored_values in (
            loaded_values,
            submitted_values,
        ):
            return
        self.is_stale = True
        colleague_changes = self._describe_changes(loaded_values, self._stored_values)
        own_changes = self._describe_changes(loaded_values, submitted_values)
        raise ValidationError(
            f"Nothing was saved, because this was changed after you opened the page "
            f"({colleague_changes}). The page now shows the stored values."
            + (f" Enter your change again ({own_changes})." if own_changes else "")
        )

    def _describe_changes(self, old_values: dict[str, str], new_values: dict[str, str]) -> str:
        return "; ".join(
            f"{self[name].label}: {value or 'empty'}"
            for name, value in new_values.items()
            if value != old_values.get(name)
        )


def _to_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
