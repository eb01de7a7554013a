"""Joins from a scan to its current score and reference label. Private to this package."""

from django.db.models import FilteredRelation, Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from labeling.scans.models import Scan

VERDICT = Coalesce("label__adequate", "score__adequate")
"""The reference label outranks the model. Null until there is either. Needs ``judged``."""


def judged(scans: QuerySet[Scan]) -> QuerySet[Scan]:
    """Lets a query name each scan's current ``score`` and reference ``label``."""
    return scans.alias(
        score=FilteredRelation("scores", condition=Q(scores__current=True)),
        label=FilteredRelation("references", condition=Q(references__current=True)),
    )


def verdict_is(adequate: bool) -> Q:
    """Needs ``judged``."""
    return Q(Exact(VERDICT, adequate))
