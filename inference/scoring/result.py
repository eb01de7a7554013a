"""What scoring returns. Frames count from 1 here, because users see these values."""

from dataclasses import dataclass
from enum import StrEnum

from inference.adequacy.criteria import Criterion
from inference.metrics.landmarks import Point
from inference.volumes import Kind

NOTICE = "Research use only"
MEASUREMENTS = {
    "fhc3d_pct": ("FHC3D", "%"),
    "alpha3d_deg": ("Alpha3D", "°"),
    "coverage_pct": ("Coverage", "%"),
    "alpha_deg": ("Alpha", "°"),
    "beta_deg": ("Beta", "°"),
    "head_diameter_mm": ("Head diameter", "mm"),
}
"""Each measurement's field, with its name and unit for people."""


class Method(StrEnum):
    LEARNED = "learned"
    CLASSICAL = "classical"


@dataclass(frozen=True, kw_only=True)
class Result:
    kind: Kind
    adequate: bool
    adequacy_probability: float
    reasons: list[str]
    """Advice to the person holding the probe, for each check that an inadequate scan failed."""
    failed_criteria: list[Criterion]
    first_frame: int | None
    last_frame: int | None
    best_frame: int | None
    fhc3d_pct: float | None
    alpha3d_deg: float | None
    coverage_pct: float | None
    alpha_deg: float | None
    beta_deg: float | None
    head_diameter_mm: float | None
    decentred: bool | None
    graf_band: str | None
    uncertainty: dict[str, float]
    unmeasured: dict[str, str]
    """Why each null measurement is null."""
    method: Method
    model_version: str
    simulated_only: bool
    """A model behind this result has seen only simulated data."""
    notice: str = NOTICE
    seconds: float


@dataclass(frozen=True)
class Outline:
    """The fitted joint on one frame."""

    frame: int
    head_centre: Point
    head_radii: Point
    ilium: tuple[Point, Point] | None
    roof: tuple[Point, Point] | None
    labrum: tuple[Point, Point] | None


@dataclass(frozen=True)
class Analysis:
    result: Result
    outlines: list[Outline]
    curve: list[float]
    """Each frame's probability of being diagnostic."""
