"""The scans that a person may know of."""

from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import WITH_SCANS, Access, Visitor, access_to


def visible_scans(access: Access) -> QuerySet[Scan]:
    access.require(*WITH_SCANS)
    scans = Scan.objects.filter(study=access.study).select_related("revision", "exam__patient")
    if access.coordinates:
        return scans
    readable = Q(status=ScanStatus.READY, needs_review=False)
    if not access.operates:
        return scans.filter(readable)
    return scans.filter(
        _of_site(access) | readable if access.reads or access.adjudicates else _of_site(access)
    )


def operated_scans(access: Access) -> QuerySet[Scan]:
    """Those whose results this person may see as an operator."""
    return access.study.scans.filter(_of_site(access)) if access.operates else Scan.objects.none()


def _of_site(access: Access) -> Q:
    """An operator with no site has only their own uploads."""
    arriving = Q(exam=None, upload__said__site=access.site)
    own = Q(uploaded_by=access.user)
    return own | Q(exam__site=access.site) | arriving if access.site else own


def open_scan(visitor: Visitor, scan_id: int, *, stored: bool = False) -> tuple[Access, Scan]:
    study_id = get_object_or_404(Scan.objects.only("study"), pk=scan_id).study_id
    access = access_to(visitor, study_id)
    scan = get_object_or_404(visible_scans(access), pk=scan_id)
    if stored and scan.revision is None:
        raise Http404
    scan.study = access.study
    return access, scan
