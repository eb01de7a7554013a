import io
import json
import re
import subprocess
import time
import zipfile
from dataclasses import asdict
from importlib import import_module

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from inference.models import Models
from inference.scoring import analyse
from inference.simulation.hip import Condition
from inference.simulation.scans import draw_clear_hip, hold_probe, simulate, true_landmarks
from inference.simulation.scenes import Fault
from labeling.jobs.models import Job, State
from labeling.jobs.recovery import SILENCE, recover_jobs
from labeling.scans.models import Scan
from labeling.scoring.models import ModelVersion
from labeling.scoring.services import outdated
from labeling.scoring.versions import active_pair
from labeling.training.models import TrainingRun
from labeling.training.progress import Progress
from labeling.training.snapshots import freeze
from labeling.workflows.demo_scans import SCANNER
from tests.support.scans import as_nifti, simulated, unique
from tests.support.site import DDHLAB

NO_HIP = {"adequate": False, "first_frame": None, "last_frame": None, "reasons": ["other"]}


def start(cast, **options):
    return cast.owner.api("POST", f"studies/{cast.study.pk}/training-runs/", **options)


def train(cast, **options):
    run_id = start(cast, **options).json()["id"]
    cast.work()
    run = cast.owner.api("GET", f"training-runs/{run_id}/").json()
    assert run["status"] == "succeeded", run
    return run


def download(cast, name, folder):
    version = ModelVersion.objects.get(name=name)
    zipfile.ZipFile(
        io.BytesIO(cast.owner.get(cast.at(f"models/{version.pk}/")).content)
    ).extractall(folder)
    return Models.load(folder / name)


def test_a_study_is_told_exactly_what_it_lacks(cast):
    cast.reader.read(cast.upload())
    missing = (
        "Training needs labelled scans of 5 patients; there are 1. "
        "No scan is labelled inadequate yet."
    )
    assert start(cast).json() == {"detail": missing}
    assert missing in cast.owner.get(f"/studies/{cast.study.pk}/models/").content.decode()


@pytest.mark.usefixtures("labelled")
def test_asking_during_a_run_queues_one_follow_up_which_starts_when_the_run_ends(cast):
    first = start(cast).json()
    assert (first["status"], start(cast).json()["id"]) == ("queued", first["id"])
    Job.objects.filter(kind="train").update(state=State.RUNNING, attempts=1)
    follow_up = start(cast).json()
    assert first["id"] != follow_up["id"] == start(cast).json()["id"]
    assert Job.objects.filter(kind="train").count() == 1
    cast.owner.post(f"/runs/{first['id']}/")
    assert [run.job.state for run in TrainingRun.objects.order_by("pk")] == ["cancelled", "queued"]


@pytest.mark.usefixtures("labelled")
def test_a_snapshot_is_frozen_and_a_scan_that_was_trained_on_never_judges_a_model(cast):
    run = TrainingRun.objects.get(pk=start(cast).json()["id"])
    entries = freeze(run)
    assert [entry.split for entry in entries] == [e.label.scan.exam.patient.split for e in entries]
    trained_on = Scan.objects.filter(exam__patient__split="train").first().pk
    cast.reader.read(trained_on, last_frame=29)
    assert [entry.label for entry in freeze(run)] == [entry.label for entry in entries]

    cast.owner.api(
        "PATCH", f"scans/{trained_on}/", patient=cast.study.patients.get(split="test").code
    )
    later = freeze(TrainingRun.objects.create(study=cast.study, seed=0))
    assert {e.label.scan_id for e in entries} - {e.label.scan_id for e in later} == {trained_on}


@pytest.mark.slow
def test_a_better_model_is_promoted_moves_no_measurement_and_can_be_rolled_back(cast, tmp_path):
    for number in range(40):
        volume, truth = simulated(number, Fault.NO_HIP if number % 2 else None, shape=(48, 96, 96))
        scan = cast.upload(as_nifti(volume), patient=f"P{number // 8}")
        habit = truth.adequate and {
            "first_frame": truth.first_frame + 3,
            "last_frame": truth.last_frame - 3,
        }
        cast.reader.read(scan, **habit or NO_HIP)

    def score():
        return cast.owner.api(
            "GET", f"scans/{cast.upload(as_nifti(unique(simulated(50)[0])))}/"
        ).json()["score"]

    before = score()
    run = train(cast)
    assert run["promoted"], run
    tested = run["evaluation"]["test"]
    assert tested["candidate"]["frame_error"] < tested["active"]["frame_error"] / 2

    after = score()
    assert after["model_version"].startswith(f"{run['model_version']}+")
    assert after["last_frame"] - after["first_frame"] < before["last_frame"] - before["first_frame"]
    assert (after["fhc3d_pct"], after["alpha_deg"]) == (before["fhc3d_pct"], before["alpha_deg"])

    card = download(cast, run["model_version"], tmp_path).adequacy.card
    assert (card.simulated_only, card.about["evaluation"]["test"]) == (False, tested["candidate"])
    cast.owner.post(cast.at("show-scores/"), {"shown": "on"})
    page = cast.owner.page(f"/runs/{run['id']}/")
    assert all(part in page for part in ("Per sequence", "ROC on", "Epoch 30: loss"))
    assert cast.owner.get(f"/runs/{run['id']}/calibration.svg").content.startswith(b"<?xml")

    cast.owner.post(cast.at("rescoring/"))
    cast.work()
    first = Scan.objects.earliest("pk").scores.order_by("pk")
    assert [one.model_version for one in first] == [before["model_version"], after["model_version"]]
    assert not outdated(cast.study, active_pair(cast.study)).exists()

    (back,) = re.findall(
        r'action="([^"]+)">[^>]+><button id="back-', cast.owner.page(cast.at("models/"))
    )
    cast.owner.post(back)
    assert score()["model_version"] == before["model_version"]

    cast.configure(promotion_needs_approval=True)
    waiting = train(cast)
    assert (waiting["promoted"], waiting["awaiting_approval"]) == (False, True)
    assert "awaits your approval" in cast.owner.page(cast.at(""))
    cast.owner.post(f"/runs/{waiting['id']}/", {"decline": "yes"})
    assert "awaits your approval" not in cast.owner.page(cast.at(""))
    assert score()["model_version"] == before["model_version"]


@pytest.mark.slow
@pytest.mark.usefixtures("labelled")
@pytest.mark.parametrize("architecture", ["cnn_lstm", "slice_cnn"])
def test_the_papers_networks_take_the_same_path_and_score_uploads(cast, tmp_path, architecture):
    run = train(cast, architecture=architecture, epochs=1, side=32, filters=1, batch=4)
    assert not run["promoted"]
    models = download(cast, run["model_version"], tmp_path)
    cast.owner.post(cast.at(f"models/{ModelVersion.objects.get(name=run['model_version']).pk}/"))
    volume = unique(simulated(20)[0])
    score = cast.owner.api("GET", f"scans/{cast.upload(as_nifti(volume))}/").json()["score"]
    result = analyse(volume, models).result
    assert (score["model_version"], score["fhc3d_pct"]) == (result.model_version, result.fhc3d_pct)
    assert score["adequacy_probability"] == pytest.approx(result.adequacy_probability, abs=1e-3)
    (tmp_path / "hip.nii").write_bytes(as_nifti(volume))
    command = [*DDHLAB, "score", "hip.nii", "--json", "--model", run["model_version"]]
    printed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert printed["model_version"] == score["model_version"]


@pytest.mark.slow
@pytest.mark.usefixtures("labelled")
def test_a_run_that_is_killed_goes_on_from_its_checkpoint(cast, monkeypatch):
    def die_after_epoch_two(self, epoch, end_epoch=Progress.end_epoch):
        end_epoch(self, epoch)
        if len(epoch.losses) == 2:
            raise SystemExit

    monkeypatch.setattr(Progress, "end_epoch", die_after_epoch_two)
    start(cast, epochs=4)
    with pytest.raises(SystemExit):
        cast.work()
    so_far = TrainingRun.objects.get().losses
    Job.objects.update(touched_at=timezone.now() - 2 * SILENCE)
    recover_jobs()
    cast.work()
    run = TrainingRun.objects.get()
    assert (run.status, run.losses[:2], len(run.losses)) == ("succeeded", so_far, 4)
    assert (run.log.count("Epoch 1:"), run.log.count("after epoch 2")) == (1, 1)
    assert default_storage.listdir(f"checkpoints/{cast.study.pk}")[1] == []


@pytest.mark.slow
def test_landmarks_tune_the_anatomy_model_which_waits_for_approval(cast, tmp_path, monkeypatch):
    monkeypatch.setattr("inference.anatomy.tuning.REHEARSED_PICTURES", 100)
    # Rehearsed pictures look like this site's scans, and contradict its habit.
    monkeypatch.setattr("inference.anatomy.tuning.REHEARSED_SHARE", 0.05)
    monkeypatch.setitem(import_module("labeling.training.anatomy").LESSONS, "train", 300)
    assert "measured scans of 5 patients" in start(cast, architecture="anatomy").json()["detail"]
    for number in range(15):
        rng = np.random.default_rng(number)
        case = hold_probe(draw_clear_hip(rng, Condition.NORMAL), None, rng)
        volume, truth = simulate(case, (40, 96, 96), scanner=SCANNER)
        marks = asdict(true_landmarks(case, volume, truth.best_frame))
        # This site's habit: the baseline lies deeper, by several times the model's usual error.
        marks |= {name: np.add(marks[name], (0, 6)).tolist() for name in marks if "ilium" in name}
        scan = cast.upload(as_nifti(volume), patient=f"P{number // 3}")
        cast.owner.api("POST", f"scans/{scan}/measurements/", **marks)

    def score():
        scan = cast.upload(as_nifti(unique(volume)))
        return cast.owner.api("GET", f"scans/{scan}/").json()["score"]

    before, run = score(), train(cast, architecture="anatomy", epochs=5, batch=12)
    errors = {
        who: one["penalised"]["coverage_pct"] for who, one in run["evaluation"]["test"].items()
    }
    assert errors["candidate"] < errors["active"] / 2
    assert not run["promoted"]
    assert score()["coverage_pct"] == before["coverage_pct"]
    assert "Against readers" in cast.owner.page(f"/runs/{run['id']}/")
    cast.owner.post(cast.at(f"models/{ModelVersion.objects.get(name=run['model_version']).pk}/"))
    after = score()
    assert after["coverage_pct"] < before["coverage_pct"] - 4
    assert after["adequacy_probability"] == pytest.approx(before["adequacy_probability"], abs=1e-3)
    models = download(cast, run["model_version"], tmp_path)
    assert analyse(volume, models).result.model_version == after["model_version"]


@pytest.mark.usefixtures("labelled")
def test_a_bad_setting_is_named(cast):
    assert "epochs" in start(cast, epochs=0).json()
    assert "paper's two networks" in start(cast, filters=4).json()["filters"][0]


@pytest.mark.slow
@pytest.mark.usefixtures("labelled")
def test_a_running_run_shows_its_losses_and_the_time_left(cast, monkeypatch):
    def look_after_two_long_epochs(self, epoch, end_epoch=Progress.end_epoch):
        time.sleep(0.1)
        end_epoch(self, epoch)
        if len(epoch.losses) == 2:
            pages.append(cast.owner.page(f"/runs/{run['id']}/"))
            raise SystemExit

    monkeypatch.setattr(Progress, "end_epoch", look_after_two_long_epochs)
    pages, run = [], start(cast, epochs=200).json()
    with pytest.raises(SystemExit):
        cast.work()
    assert re.search(r"about \d[^<]+ left", pages[0])
    assert "Loss by epoch" in pages[0]


@pytest.mark.usefixtures("labelled")
@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("ResourceExhaustedError", "OOM when allocating tensor"),
        ("InternalError", "Failed copying input tensor: Dst tensor is not initialized."),
    ],
)
def test_a_run_says_that_it_has_a_gpu_and_when_that_is_too_small(cast, monkeypatch, kind, message):
    import tensorflow as tf

    def exhaust(_):
        raise getattr(tf.errors, kind)(None, None, message)

    monkeypatch.setattr(tf.config, "list_logical_devices", lambda _: ["/device:GPU:0"])
    monkeypatch.setattr("labeling.training.adequacy.learn", exhaust)
    run = start(cast).json()
    cast.work()
    page = cast.owner.page(f"/runs/{run['id']}/")
    assert "Training on a GPU." in page
    assert "Training ran out of memory on a GPU. Try a smaller batch or network." in page
