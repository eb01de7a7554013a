"""Backing up a busy site, and restoring over it."""

import threading
import zipfile

from tests.support.scans import as_nifti, coded, unique
from tests.support.site import Person, wait_for

READING = {"adequate": True, "first_frame": 3, "last_frame": 9}


def test_a_backup_of_a_busy_site_is_whole_and_a_withdrawal_outlives_its_restore(stack, tmp_path):
    archive, done = tmp_path / "backup.zip", threading.Event()
    with stack.site as site:
        person = site.admin
        study = person.new_study()
        leaving, moved = (
            person.upload(study, as_nifti(unique(coded())), code) for code in ("A", "B")
        )
        person.await_scoring(moved)
        person.call("POST", f"scans/{leaving}/readings/", json=READING)

        script = Person(site, person.name, person.password)

        def upload_and_upload():
            while not done.wait(0.2):
                script.upload(study, as_nifti(unique(coded())), "C")

        person.submit("/account/", action="token")
        uploader = threading.Thread(target=upload_and_upload)
        uploader.start()
        taken = site.command("backup", archive)
        done.set()
        uploader.join()
        assert (taken.returncode, archive.stat().st_mode & 0o777) == (0, 0o600), taken.stderr
        assert "exists" in site.command("backup", archive).stderr
        person.call("PATCH", f"scans/{moved}/", json={"patient": "A"})
        person.submit("/patients/1/withdrawal/", code="A")
        person.await_scoring(person.upload(person.new_study("Later"), as_nifti(coded())))
        person.submit("/account/", action="revoke")
        assert "is running" in site.command("restore", "--replace", archive).stderr

    assert "--replace" in site.command("restore", archive).stderr
    damaged = bytearray(archive.read_bytes())
    damaged[len(damaged) // 3] ^= 1
    (tmp_path / "damaged.zip").write_bytes(damaged)
    assert (
        "damaged or changed"
        in site.command("restore", "--replace", tmp_path / "damaged.zip").stderr
    )
    assert len(site.sql("SELECT id FROM studies_study")) == 2
    restored = site.command("restore", "--replace", archive)
    assert "Withdrawals applied again: 1" in restored.stdout, restored.stderr
    assert (
        site.sql("SELECT id FROM studies_apitoken")
        == list(tmp_path.glob("data/files/scans/2/*"))
        == []
    )
    assert "withdrew consent" in next(tmp_path.glob("data/audit-before-restore-*")).read_text()

    with site:
        person = Person(site, person.name, person.password)
        assert [one["id"] for one in person.call("GET", "studies/")["results"]] == [study]
        wait_for(
            lambda: not site.sql("SELECT id FROM jobs_job WHERE state IN ('queued', 'running')")
        )
        scans = site.sql("SELECT id, status FROM scans_scan")
        backed_up = zipfile.ZipFile(archive).read("tables/scans_scan.jsonl").count(b"\n") - 1
        assert ({status for _, status in scans}, len(scans)) == ({"ready"}, backed_up - 2)
        for scan, _ in scans:
            assert person.send("GET", f"/api/v1/scans/{scan}/frames/").ok
        assert person.export(study) == []
        assert person.new_study("Numbers go on") > study
