"""The learned method: look over the whole scan coarsely, then closely at the joint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from onnxruntime import InferenceSession

from inference.anatomy.maps import findings_on, merge
from inference.anatomy.vocabulary import Sign, Structure, standardise
from inference.anatomy.windows import TURNS, Window, field_window, shrunk, spread_frames
from inference.arrays import Floats, Indices
from inference.metrics.joint import Findings, Joint, fit_joint
from inference.volumes import Kind, Volume

SURVEY_FRAMES = {Kind.VOLUME: 32, Kind.SWEEP: 64, Kind.STILL: 1}
SLICES = 18
FRAME_VIEWS = 6
SLICE_VIEWS = 3
_SURE = 3.0
_CHUNK = 8


@dataclass(frozen=True)
class Sight:
    """The network's answer for a series of pictures."""

    frames: Indices
    windows: Sequence[Window]
    maps: Floats
    signs: Floats
    embeddings: Floats

    @property
    def head_radii(self) -> Floats:
        """The radius of the head's section on each picture, in map cells."""
        return np.asarray(np.sqrt((self.maps[..., Structure.HEAD] > 0).sum(axis=(1, 2)) / np.pi))

    @property
    def quality(self) -> Floats:
        """The log probability that each picture is a standard plane."""
        wanted = [Sign.JOINT, Sign.JOINT, Sign.MIDDLE, Sign.ILIUM, Sign.ROOF]
        return np.asarray(-np.logaddexp(0, -self.signs[:, wanted]).sum(axis=1))

    def findings(self, index: int, z_step: float | None = None) -> Findings:
        z = None if z_step is None else float(self.frames[index] * z_step)
        return findings_on(self.maps[index], self.windows[index], z)


@dataclass(frozen=True)
class CloseLook:
    joint: Joint
    sight: Sight
    parts: Sequence[Findings]
    views: int

    @cached_property
    def repeats(self) -> list[Joint]:
        """The joint as each view alone gives it. Their spread shows how sure the fit is."""
        alone = (self.parts[view :: self.views] for view in range(min(self.views, len(self.parts))))
        return [joint for parts in alone if (joint := fit_joint(merge(parts), trials=16))]


class Anatomist:
    """One for each scan: it keeps the frames that it has shrunk, which many windows share."""

    def __init__(self, session: InferenceSession) -> None:
        self._session, self._shrunk = session, lru_cache(maxsize=16)(shrunk)

    def look(
        self, volume: Volume, frames: Sequence[int] | Indices, windows: Sequence[Window]
    ) -> Sight:
        views = zip(frames, windows, strict=True)
        pictures = np.stack([window.cut(volume, frame, self._shrunk) for frame, window in views])
        # Small batches stay in the processor's cache.
        answers = [
            self._session.run(None, {"pictures": standardise(pictures[start : start + _CHUNK])})
            for start in range(0, len(pictures), _CHUNK)
        ]
        maps, signs, embeddings = (np.concatenate(part) for part in zip(*answers, strict=True))
        return Sight(np.asarray(frames), windows, maps, signs, embeddings)

    def survey(self, volume: Volume) -> Sight:
        """Frames spread over the whole scan, the way up that shows a hip best."""
        frames = spread_frames(0, len(volume.pixels) - 1, SURVEY_FRAMES[volume.kind])
        probes = frames if len(frames) <= 4 else frames[len(frames) // 8 :: len(frames) // 4][:4]
        shares = (1.0,) if volume.kind is Kind.VOLUME else (1.0, 0.7)
        candidates: list[tuple[float, Window]] = []
        for turns in (TURNS[:2], TURNS[2:]):
            for window in (field_window(volume, turn, share) for turn in turns for share in shares):
                sight = self.look(volume, probes, [window] * len(probes))
                candidates.append((float(sight.signs[:, Sign.JOINT].max()), window))
            best, window = max(candidates, key=lambda candidate: candidate[0])
            if best > _SURE and len(frames) > 1:
                break
        return self.look(volume, frames, [window] * len(frames))

    def examine_frame(
        self, volume: Volume, frame: int, turn: Floats, guess: Joint
    ) -> CloseLook | None:
        """Fit one frame's joint from several views around ``guess``."""
        window = close_up(turn, guess)
        # In a volume the neighbouring slices have calmed the speckle already.
        views = SLICE_VIEWS if volume.kind is Kind.VOLUME else FRAME_VIEWS
        sight = self.look(volume, [frame] * views, [window.varied(i) for i in range(views)])
        return _fit(sight, [sight.findings(i) for i in range(views)], views)

    def examine_slices(self, volume: Volume, turn: Floats, guess: Joint) -> CloseLook | None:
        """Fit a volume's joint from slices across the head that ``guess`` holds."""
        z_step, last = volume.steps[0], len(volume.pixels) - 1
        ends = (guess.head.centre[0] + guess.head.radius * np.array([-0.78, 0.78])) / z_step
        frames = spread_frames(max(0, ends[0]), min(last, ends[1]), SLICES).clip(0, last)
        window = close_up(turn, guess)
        sight = self.look(
            volume, frames, [window.varied(i % SLICE_VIEWS) for i in range(len(frames))]
        )
        return _fit(sight, [sight.findings(i, z_step) for i in range(len(frames))], SLICE_VIEWS)


def guess_from_survey(survey: Sight, z_step: float) -> Joint | None:
    """A first 3D fit, from the frames that show the joint."""
    showing = np.flatnonzero(survey.signs[:, Sign.JOINT] > 0).tolist()
    if len(showing) < 3:
        return None
    return fit_joint(merge([survey.findings(index, z_step) for index in showing]))


def close_up(turn: Floats, guess: Joint) -> Window:
    """A window that holds the head, the roof and some ilium, with the ilium level."""
    radius, centre = guess.head.radius, guess.head.centre[-2:]
    deep, lift = np.array([1.0, 0.0]), 0.0
    if guess.ilium is not None:
        deep = guess.ilium.normal[-2:] / np.linalg.norm(guess.ilium.normal[-2:])
        lift = max(0.0, -float(guess.ilium.distance(guess.head.centre)))
    cranial = np.array([deep[1], -deep[0]])
    centre = centre + deep * (0.15 * radius + 0.6 * lift) + cranial * 0.55 * radius
    return Window(turn, centre, 4.5 * radius, math.atan2(-deep[1], deep[0]))


def _fit(sight: Sight, parts: list[Findings], views: int) -> CloseLook | None:
    joint = fit_joint(merge(parts))
    return CloseLook(joint, sight, parts, views) if joint else None
