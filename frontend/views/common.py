"""What every study page shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from frontend.forms.editing import EditForm
from frontend.forms.filters import ScopeForm
from labeling.reports.scope import UNSTATED, Scope
from labeling.studies.access import Access


def study_page(request: HttpRequest, access: Access, name: str, **context: Any) -> HttpResponse:
    return render(
        request, f"frontend/{name}.html", {"access": access, "study": access.study, **context}
    )


@contextmanager
def reporting(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Tell the user how a change went."""
    try:
        yield
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        if success:
            messages.success(request, success)


def checked(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    if isinstance(form, EditForm):
        form.require_current()
    return form.cleaned_data


def changes(form: BaseForm) -> dict[str, Any]:
    """Return the valid values that differ from the stored ones, of the fields that were sent."""
    cleaned = checked(form)
    return {
        name: cleaned[name]
        for name in form.changed_data
        if name in cleaned
        and not form.fields[name].widget.value_omitted_from_data(form.data, form.files, name)
    }


def from_address(request: HttpRequest, form_class: type[BaseForm]) -> dict[str, Any]:
    """A filter that cannot be read is an error: ignoring it would show the wrong figures."""
    form = form_class(request.GET)
    if not form.is_valid():
        raise BadRequest(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def scope_of(request: HttpRequest, access: Access) -> Scope:
    return Scope(access, **from_address(request, ScopeForm))


def filter_choices(scope: Scope) -> dict[str, Any]:
    """What the bar of filters needs."""
    whole = Scope(scope.access)
    sites = whole.exams().values_list("site", flat=True).distinct()
    operators = whole.scans().values_list("operator", flat=True).distinct()
    return {
        "scope": scope,
        "sites": sorted({name or UNSTATED for name in sites} | {scope.site} - {""}),
        "operators": sorted({name or UNSTATED for name in operators} | {scope.operator} - {""}),
    }


def attachment(content: bytes, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def full_address(request: HttpRequest, path: str) -> str:
    return (
        f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )
