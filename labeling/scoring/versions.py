"""The model registry."""

import io
import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet

from inference.models import Card, Model, Models, starter_models
from inference.settings import Architecture
from labeling.scoring.flags import get_training_warnings
from labeling.scoring.models import ActiveModel, ModelVersion, Task
from labeling.studies.models import Study, User


@dataclass(frozen=True)
class Pair:
    adequacy: ModelVersion
    anatomy: ModelVersion

    def of(self, task: str) -> ModelVersion:
        return self.anatomy if task == Task.ANATOMY else self.adequacy

    def models(self) -> Models:
        return Models(read(self.anatomy), read(self.adequacy), read(trunk_of(self.adequacy)))

    def having(self, version: ModelVersion) -> Pair:
        return replace(self, **{version.task: version})


def store(
    model: Model,
    *,
    task: Task,
    study: Study | None = None,
    parent: ModelVersion | None = None,
    trunk: ModelVersion | None = None,
) -> ModelVersion:
    """Write the model's files and return its unsaved version."""
    folder = f"models/{model.card.name}"
    return ModelVersion(
        name=model.card.name,
        task=task,
        study=study,
        parent=parent,
        trunk=trunk,
        onnx=default_storage.save(f"{folder}/network.onnx", ContentFile(model.onnx)),
        weights=default_storage.save(f"{folder}/weights.npz", ContentFile(model.weights)),
        simulated_only=model.card.simulated_only,
        architecture=Architecture.ANATOMY if task == Task.ANATOMY else model.card.architecture,
    )


def read(version: ModelVersion) -> Model:
    trunk = version.trunk.name if version.trunk else None
    card = Card(version.name, version.simulated_only, trunk, architecture=version.architecture)
    return _read(card, version.onnx.name, version.weights.name)


@lru_cache(maxsize=8)
def _read(card: Card, onnx_name: str, weights_name: str) -> Model:
    with default_storage.open(onnx_name) as onnx, default_storage.open(weights_name) as weights:
        return Model(card, onnx.read(), weights.read())


def active_pair(study: Study) -> Pair:
    """A study keeps a copy of the starters it began with, so an upgrade moves no measurement."""
    active = {row.task: row.version for row in study.active_models.select_related("version__trunk")}
    if len(active) == len(Task):
        return Pair(**active)
    starters = starter_models()
    anatomy = _starter(starters.anatomy, Task.ANATOMY, None)
    adequacy = _starter(starters.adequacy, Task.ADEQUACY, anatomy)
    ActiveModel.objects.bulk_create(
        (ActiveModel(study=study, task=one.task, version=one) for one in (adequacy, anatomy)),
        ignore_conflicts=True,
    )
    return active_pair(study)


def starters_of(active: Pair) -> Pair:
    """Every run starts from these, so a label that was corrected or withdrawn leaves no trace."""
    anatomy = active.anatomy.parent or active.anatomy
    return Pair(ModelVersion.objects.filter(study=None, trunk=anatomy).latest("pk"), anatomy)


def trunk_of(version: ModelVersion) -> ModelVersion:
    if version.trunk is None:
        raise ValueError(f"{version} is not an adequacy model.")
    return version.trunk


def versions_for(study: Study) -> QuerySet[ModelVersion]:
    """The models that a study may activate, newest first."""
    return ModelVersion.objects.filter(Q(study=study) | Q(study=None)).order_by("-pk")


def activate(*, study: Study, version: ModelVersion, user: User | None) -> None:
    """Workers look the active models up for each scan, so this needs no restart."""
    standing = active_pair(study).of(version.task)
    if standing != version:
        study.active_models.filter(task=version.task).update(version=version, previous=standing)
        study.events.create(user=user, action="activated model", subject=version.name)


def pack(study: Study, version: ModelVersion) -> bytes:
    """A zip of the folder that ``ddhlab score --model`` runs.

    An adequacy model comes with the anatomy model that it reads; an anatomy model, with the
    study's adequacy model.
    """
    pair = Pair(version, version.trunk) if version.trunk else active_pair(study).having(version)
    models = Models(*map(_with_full_card, (pair.anatomy, pair.adequacy, trunk_of(pair.adequacy))))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in models.files().items():
            archive.writestr(f"{version.name}/{path}", content)
    return packed.getvalue()


def _with_full_card(version: ModelVersion) -> Model:
    model = read(version)
    about = version.about | {"learned_from_a_withdrawn_patient": version.consent_withdrawn}
    if warnings := get_training_warnings(version):
        about["warnings"] = warnings
    return replace(model, card=replace(model.card, about=about))


def _starter(model: Model, task: Task, trunk: ModelVersion | None) -> ModelVersion:
    named = ModelVersion.objects.filter(name=model.card.name)
    if not named.exists():
        ModelVersion.objects.bulk_create(
            [store(model, task=task, trunk=trunk)], ignore_conflicts=True
        )
    return named.get()
