"""Training the starter models, on simulated hips alone and from one seed."""

import hashlib
import logging
import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from inference.adequacy.labels import Example
from inference.anatomy.classical.forest import FILE_NAME
from inference.anatomy.classical.training import Sample, prepare, train_forests
from inference.metrics.fitting import Sphere
from inference.models import Card, Model
from inference.scoring.analysis import extract_features
from inference.simulation.pictures import draw_picture
from inference.simulation.scans import draw_case, simulate
from inference.simulation.scenes import Fault
from inference.volumes import Volume

logger = logging.getLogger(__name__)

# Each use of the simulator has its own stream, so no evaluation can meet a training hip.
_PICTURES, _SWEEPS, _FORESTS = 1, 2, 3


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    pictures: int = 90_000
    steps: int = 24_000
    sweeps: int = 700
    forest_volumes: int = 300


def train_starters(folder: Path, recipe: Recipe) -> None:
    """Write each model that ``folder`` lacks, so that an interrupted run can go on."""
    if not (folder / "anatomy" / "card.json").exists():
        _train_anatomy(recipe, folder / "checkpoints").save(folder / "anatomy")
    if not (folder / "adequacy" / "card.json").exists():
        _train_adequacy(recipe, folder / "anatomy").save(folder / "adequacy")
    if not (folder / FILE_NAME).exists():
        logger.info("Simulating %d volumes for the forests", recipe.forest_volumes)
        samples = _in_parallel(partial(_forest_sample, recipe.seed), range(recipe.forest_volumes))
        train_forests([s for s in samples if s], seed=recipe.seed).save(folder / FILE_NAME)


def _train_anatomy(recipe: Recipe, checkpoints: Path) -> Model:
    from inference.anatomy.training import train_anatomy  # noqa: PLC0415 - keeps workers light
    from inference.export import export  # noqa: PLC0415

    logger.info("Simulating %d pictures", recipe.pictures)
    seeds = [(recipe.seed, _PICTURES, index) for index in range(recipe.pictures)]
    pictures = _in_parallel(draw_picture, seeds)
    network = train_anatomy(pictures, steps=recipe.steps, seed=recipe.seed, checkpoints=checkpoints)
    return _named(export(network, Card("anatomy", simulated_only=True)))


def _train_adequacy(recipe: Recipe, anatomy: Path) -> Model:
    from inference.adequacy.training import train_adequacy  # noqa: PLC0415
    from inference.export import export  # noqa: PLC0415

    logger.info("Simulating %d scans", recipe.sweeps)
    trunk = Model.load(anatomy).card.name
    batches = np.array_split(np.arange(recipe.sweeps), max(1, recipe.sweeps // 25))
    examples = _in_parallel(partial(_examples, recipe.seed, anatomy), batches)
    network = train_adequacy(
        [e for batch in examples for e in batch], parent=None, seed=recipe.seed
    )
    return _named(export(network, Card("adequacy", simulated_only=True, trunk=trunk)))


def _named(model: Model) -> Model:
    name = f"{model.card.name}-starter-{hashlib.sha256(model.weights).hexdigest()[:6]}"
    return replace(model, card=replace(model.card, name=name))


def _examples(seed: int, folder: Path, indices: Iterable[int]) -> list[Example]:
    """Each simulated volume as itself, as a sweep of unknown scale, and as a still."""
    anatomy, examples = Model.load(folder), []
    for index in indices:
        rng = np.random.default_rng((seed, _SWEEPS, index))
        case = draw_case(rng)
        volume, truth = simulate(case, (int(rng.integers(32, 72)), 128, 128))
        span = None
        if truth.first_frame and truth.last_frame:
            span = truth.first_frame - 1, truth.last_frame - 1
        examples.append(Example(extract_features(volume, anatomy), span))
        if case.fault in (Fault.HEAD_CUT_OFF, Fault.MOTION, Fault.TILTED, Fault.NO_ISCHIUM):
            continue  # One frame need not show these faults.
        if index % 3 == 0:
            examples.append(Example(extract_features(Volume(volume.pixels), anatomy), span))
        else:
            middle = (truth.best_frame or 1) - 1
            still = Volume(volume.pixels[middle : middle + 1])
            examples.append(Example(extract_features(still, anatomy), span and (0, 0)))
    return examples


def _forest_sample(seed: int, index: int) -> Sample | None:
    case = draw_case(np.random.default_rng((seed, _FORESTS, index)), fault_share=0)
    volume, _ = simulate(case, (100, 192, 192))
    centre = case.pose.to_probe(case.hip, case.hip.centre) - np.divide(volume.steps, 2)
    return prepare(volume, Sphere(centre, case.hip.radius))


def _in_parallel[T](work: Callable[..., T], items: Iterable[object]) -> list[T]:
    items = list(items)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(
        mp_context=context, initializer=threadpool_limits, initargs=(1,)
    ) as pool:
        return list(pool.map(work, items, chunksize=max(1, len(items) // 400)))
