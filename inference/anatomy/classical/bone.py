"""Bone boundaries: bright sheets (Quader et al. 2014) that cast a shadow."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from inference.anatomy.classical.voxels import VOXEL_MM, Voxels
from inference.arrays import Floats
from inference.metrics.joint import Cloud

WAVELENGTHS_MM = (2.0, 3.5, 6.0)
_BANDWIDTH = 0.55
_PAD = 6


@dataclass(frozen=True)
class Bone:
    cloud: Cloud
    normals: Floats


def phase_symmetry(values: Floats) -> tuple[Floats, Floats]:
    """How ridge-like each voxel is, from 0 to 1, and the summed even response.

    Even responses come from log-Gabor bands, odd ones from their Riesz transforms.
    """
    padding = [(_PAD, fft.next_fast_len(n + 2 * _PAD, real=True) - n - _PAD) for n in values.shape]
    padded = np.pad(values, padding, "edge")
    spectrum = fft.rfftn(padded, workers=-1)
    frequencies = [fft.fftfreq(n) for n in padded.shape[:2]] + [fft.rfftfreq(padded.shape[2])]
    axes = np.ix_(*(axis.astype(np.float32) for axis in frequencies))
    radius = np.maximum(np.sqrt(axes[0] ** 2 + axes[1] ** 2 + axes[2] ** 2), np.float32(1e-6))
    inner = tuple(slice(_PAD, _PAD + n) for n in values.shape)

    def back(band: np.ndarray) -> Floats:
        return np.asarray(fft.irfftn(band, padded.shape, workers=-1)[inner])

    excess, amplitude, response = (np.zeros_like(values) for _ in range(3))
    for wavelength in WAVELENGTHS_MM:
        octaves = np.log(radius * (wavelength / VOXEL_MM)) / np.float32(np.log(_BANDWIDTH))
        band = spectrum * np.exp(-0.5 * octaves**2)
        even = back(band)
        odd = np.sqrt(sum(back(band * (1j * axis / radius)) ** 2 for axis in axes))
        excess += even - odd
        amplitude += np.hypot(even, odd)
        response += even
    return np.maximum(excess - 0.01, 0) / (amplitude + 0.02), response


def shadow(values: Floats) -> Floats:
    """How much darker the beam is beneath each voxel than it was on the way down, from 0 to 1."""
    smooth = ndimage.gaussian_filter(np.maximum(values, 0), (1.5, 1, 1))
    rows, gap = values.shape[1], round(2.0 / VOXEL_MM)
    brightest_below = np.maximum.accumulate(smooth[:, ::-1], axis=1)[:, ::-1]
    below = brightest_below[:, np.minimum(np.arange(rows) + gap, rows - 1)]
    return np.asarray(np.clip(1 - below / (smooth + 0.03), 0, 1))


def find_bone(voxels: Voxels) -> Bone:
    """Sub-voxel points on the ridges of bright, sheet-like, shadowing echoes."""
    symmetry, response = phase_symmetry(voxels.values)
    strength = symmetry * np.maximum(response, 0) * shadow(voxels.values)
    strength[:, : round(4 / VOXEL_MM)] = 0  # The skin's echo.
    core = strength[1:-1, 1:-1, 1:-1]
    at = np.argwhere(core > max(0.03 * float(np.percentile(core, 99.9)), 1e-6)) + 1
    smooth = ndimage.gaussian_filter(response, 0.7)

    def near(offset: np.ndarray) -> Floats:
        return np.asarray(smooth[tuple((at + offset).T)])

    unit = np.eye(3, dtype=int)
    gradient = np.column_stack([(near(a) - near(-a)) / 2 for a in unit])
    hessian = np.empty((len(at), 3, 3))
    for i, a in enumerate(unit):
        hessian[:, i, i] = near(a) + near(-a) - 2 * near(0 * a)
        for j, b in enumerate(unit[:i]):
            mixed = near(a + b) + near(-a - b) - near(a - b) - near(b - a)
            hessian[:, i, j] = hessian[:, j, i] = mixed / 4
    curvatures, directions = np.linalg.eigh(hessian)
    sharpest, normals = np.minimum(curvatures[:, 0], -1e-9), directions[:, :, 0]
    # The "structured" part: a sheet curves in one direction only, unlike a blob or a tube.
    sheetness = np.exp(-2 * (curvatures[:, 1] / sharpest) ** 2)
    to_ridge = -(gradient * normals).sum(axis=1) / sharpest
    weights = strength[tuple(at.T)] * sheetness
    keep = (np.abs(to_ridge) < 0.7) & (weights > 1e-6)
    points = voxels.to_mm(at + normals * to_ridge[:, None])
    return Bone(Cloud(points, weights)[keep], normals[keep])
