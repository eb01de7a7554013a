"""Where a DICOM header really states a pixel's size."""

from collections.abc import Sequence

import numpy as np
from pydicom import Dataset

from inference.arrays import Floats
from inference.volumes.volume import Spacing, real_spacing

_CENTIMETRES = 3
_TISSUE_2D = 1
_OVERFLOW_ALLOWED = 1.05


def voxel_spacing(header: Dataset, frames: int) -> Spacing:
    shared = _first(header, "SharedFunctionalGroupsSequence")
    measures = _first(shared, "PixelMeasuresSequence") or header
    row, column = _region_spacing(header) or measures.get("PixelSpacing") or (None, None)
    return real_spacing(_slice_spacing(header, measures) if frames > 1 else None, row, column)


def pixel_aspect(header: Dataset) -> float:
    height, width = header.get("PixelAspectRatio") or (1, 1)
    return float(height / width) if height > 0 and width > 0 else 1.0


def slice_order(headers: Sequence[Dataset]) -> tuple[list[int], float | None]:
    """The order of a series' files and, if they are parallel and evenly spaced, their distance."""
    order = sorted(
        range(len(headers)), key=lambda index: int(headers[index].get("InstanceNumber") or 0)
    )
    positions = [header.get("ImagePositionPatient") for header in headers]
    if not all(positions) or fans_out(*headers):
        return order, None
    turn = headers[0].get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0)
    places = np.array(positions, float)
    normal = np.cross(*np.array(turn, float).reshape(2, 3))
    depths = places @ normal
    by_depth = sorted(
        order, key=lambda index: depths[index], reverse=bool(depths[order[0]] > depths[order[-1]])
    )
    step = _even_step(places[by_depth])
    square = step and abs(np.ptp(depths) / (len(order) - 1) - step) < 0.001 * step
    return (by_depth, step) if square else (order, None)


def _even_step(positions: Floats) -> float | None:
    moves = np.diff(positions, axis=0)
    size = float(np.linalg.norm(moves.mean(axis=0)))
    return size if np.allclose(moves, moves.mean(axis=0), atol=0.02 * size) else None


def _first(dataset: Dataset, keyword: str) -> Dataset:
    items = dataset.get(keyword)
    return items[0] if items else Dataset()


def _region_spacing(header: Dataset) -> tuple[float, float] | None:
    """The scale of the picture's 2D regions, unless they are stale or disagree."""
    scales = {
        (abs(region.PhysicalDeltaY) * 10, abs(region.PhysicalDeltaX) * 10)
        for region in header.get("SequenceOfUltrasoundRegions") or ()
        if region.get("RegionSpatialFormat", _TISSUE_2D) == _TISSUE_2D
        and region.get("PhysicalUnitsXDirection") == _CENTIMETRES
        and region.get("PhysicalUnitsYDirection") == _CENTIMETRES
        and region.get("RegionLocationMaxX1", 0) <= header.Columns * _OVERFLOW_ALLOWED
        and region.get("RegionLocationMaxY1", 0) <= header.Rows * _OVERFLOW_ALLOWED
    }
    return scales.pop() if len(scales) == 1 else None


def _slice_spacing(header: Dataset, measures: Dataset) -> float | None:
    """The distance between slices. SliceThickness is not that, so it is never used."""
    positions = [
        _first(frame, "PlanePositionVolumeSequence").get("ImagePositionVolume")
        or _first(frame, "PlanePositionSequence").get("ImagePositionPatient")
        for frame in header.get("PerFrameFunctionalGroupsSequence") or ()
    ]
    if fans_out(header):
        return None
    if len(positions) > 1 and all(positions):
        return _even_step(np.array(positions, float))
    stated = measures.get("SpacingBetweenSlices") or header.get("SpacingBetweenSlices")
    return float(stated) if stated else None


def fans_out(*headers: Dataset) -> bool:
    """Whether the frames of one file, or of a series, state orientations that differ."""
    turns = [
        _first(frame, "PlaneOrientationVolumeSequence").get("ImageOrientationVolume")
        or _first(frame, "PlaneOrientationSequence").get("ImageOrientationPatient")
        or frame.get("ImageOrientationPatient")
        for header in headers
        for frame in header.get("PerFrameFunctionalGroupsSequence") or [header]
    ]
    return all(turns) and not np.allclose(
        np.array(turns, float), np.array(turns[0], float), atol=1e-3
    )
