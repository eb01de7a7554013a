"""What training either task works with."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from inference.models import Card
from inference.settings import Architecture, Settings
from labeling.scans.models import Revision
from labeling.scoring import versions
from labeling.scoring.models import ModelVersion, Task
from labeling.studies.models import Demo, Split
from labeling.training.models import SnapshotEntry, TrainingRun
from labeling.training.progress import Progress

if TYPE_CHECKING:
    import keras

    from inference.gates import Gate

HELD_OUT = (Split.VALIDATION, Split.TEST)


@dataclass(frozen=True)
class Outcome:
    version: ModelVersion
    evaluation: Mapping[Split, Mapping[str, Any]]
    """Dataclasses by split, then for "candidate" and "active"."""
    gate: Gate
    predictions: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By snapshot entry."""


@dataclass(frozen=True)
class Attempt:
    run: TrainingRun
    snapshot: list[SnapshotEntry]
    rival: ModelVersion
    trunk: ModelVersion
    starters: versions.Pair
    progress: Progress

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.run.architecture)

    @property
    def settings(self) -> Settings:
        return Settings(**self.run.settings)

    def store(self, network: keras.Model) -> ModelVersion:
        """Write the network's files. Whatever is evaluated is then read back from them."""
        from inference.export import export  # noqa: PLC0415 - only a training worker loads Keras

        self.progress.note("Storing the model.")
        run, task = self.run, self.run.task
        trunk = self.trunk if task == Task.ADEQUACY else None
        card = Card(
            f"{task}-run{run.pk}-{secrets.token_hex(3)}",
            self._only_demo_scans() and (trunk is None or trunk.simulated_only),
            trunk.name if trunk else None,
            architecture=run.architecture,
        )
        parent = None if self.architecture.reads_pixels else self.starters.of(task)
        return versions.store(
            export(network, card), task=task, study=run.study, parent=parent, trunk=trunk
        )

    def _only_demo_scans(self) -> bool:
        """People can upload real scans to the demo study too."""
        simulator = Demo.objects.filter(study=self.run.study).values("reader")
        return not self.run.snapshot.exclude(scan__uploaded_by__in=simulator).exists()


def revision_of(entry: SnapshotEntry) -> Revision:
    """If privacy review has cropped the scan since the snapshot, its frames still stand."""
    kept = Revision.objects.filter(scan=entry.scan_id, pk__gte=entry.revision_id).exclude(file="")
    revision = kept.earliest("pk")
    if revision.pk != entry.revision_id:
        SnapshotEntry.objects.filter(pk=entry.pk).exclude(scan=None).update(revision=revision)
        if entry.measurement:  # A crop translates the stored landmarks.
            entry.measurement.refresh_from_db()
    return revision


def patient_of(entry: SnapshotEntry) -> int:
    return entry.scan.exam.patient_id if entry.scan and entry.scan.exam else 0
