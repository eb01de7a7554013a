"""Filters arrive in a page's address, so that a filtered page can be linked to."""

import datetime

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from labeling.readings.blinding.selections import SELECTIONS
from labeling.reports.listing import SORTS
from labeling.studies.models import Finding, Split


def _text() -> forms.CharField:
    return forms.CharField(max_length=200, required=False)


def _day() -> forms.DateField:
    earliest, latest = datetime.date(1900, 1, 1), datetime.date(2999, 1, 1)
    limits = [MinValueValidator(earliest), MaxValueValidator(latest)]
    return forms.DateField(required=False, input_formats=["%Y-%m-%d"], validators=limits)


def _one_of(values: list[str]) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(value, value) for value in values], required=False)


class ScopeForm(forms.Form):
    site, operator = _text(), _text()
    since, until = _day(), _day()
    eligible = forms.BooleanField(required=False)


class SearchForm(forms.Form):
    patient, reader = _text(), _text()
    sort = _one_of([f"{sign}{name}" for name in SORTS for sign in ("", "-")])
    show = _one_of(list(SELECTIONS))
    finding = _one_of(Finding.values)
    split = _one_of(Split.values)


class AuditForm(forms.Form):
    user, action, subject = _text(), _text(), _text()
    since, until = _day(), _day()
