"""The criteria of an adequate scan (Paserin et al. 2018), and advice for when one fails."""

from enum import Enum, StrEnum


class Criterion(StrEnum):
    ILIUM = "ilium"
    ACETABULUM = "acetabulum"
    LABRUM = "labrum"
    ISCHIUM = "ischium"
    FEMORAL_HEAD = "femoral_head"
    ARTEFACT = "artefact"
    OTHER = "other"


class Check(Enum):
    """One way of failing a criterion."""

    NO_HIP = (
        Criterion.OTHER,
        "No coronal view of a hip was found: place the probe on the side of the hip, "
        "along the body's long axis",
    )
    ILIUM_BENT = (
        Criterion.ILIUM,
        "The ilium is curved or too short: turn the probe about the joint until it is straight",
    )
    ILIUM_TILTED = (
        Criterion.ILIUM,
        "The ilium is not horizontal: rock the probe until it is level with the skin",
    )
    ROOF = (
        Criterion.ACETABULUM,
        "The acetabulum does not reach the lower limb of the ilium: "
        "slide the probe forward or back until that bright point shows",
    )
    LABRUM = (
        Criterion.LABRUM,
        "The labrum is not visible: hold the probe upright and focus on the top of the head",
    )
    ISCHIUM = (
        Criterion.ISCHIUM,
        "The ischium is not visible: increase the depth or the far gain",
    )
    HEAD_BEYOND_SWEEP = (
        Criterion.FEMORAL_HEAD,
        "The femoral head is cut off at the end of the sweep: centre the probe on it",
    )
    HEAD_BEYOND_EDGE = (
        Criterion.FEMORAL_HEAD,
        "The femoral head is cut off at the edge of the picture: centre the probe on it",
    )
    OFF_MIDDLE = (
        Criterion.FEMORAL_HEAD,
        "The plane misses the middle of the femoral head: slide the probe until it is largest",
    )
    DROPOUT = (
        Criterion.ARTEFACT,
        "Poor contact hides part of the joint: add gel and press the whole probe to the skin",
    )
    MOTION = (
        Criterion.ARTEFACT,
        "The hip moved during the sweep: hold the probe and the infant still",
    )

    def __init__(self, criterion: Criterion, advice: str) -> None:
        self.criterion = criterion
        self.advice = advice


UNLIKE_ADEQUATE_SCANS = (
    "The scan is unlike those that this model learned as adequate, though no one criterion failed: "
    "scan again with the joint centred"
)
NOT_A_SPHERE = (
    "The femoral head does not form a sphere of an infant's size: sweep over the whole head, "
    "and check the file's spacing"
)
"""In place of the advice on a head that is cut off, when there is no 3D fit to show that it is."""
