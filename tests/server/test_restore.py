"""A restore brings back neither a withdrawn patient nor revoked access."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.site import Site

PRELUDE = """
import django; django.setup()
from django.core.files.base import ContentFile
from django.core.management import call_command
from django_otp.plugins.otp_totp.models import TOTPDevice
from ddhlab.management.base import prepare_storage
from labeling.jobs.models import Job
from labeling.jobs.runner import run
from labeling.scans.details import Details
from labeling.studies.access import access_to
from labeling.studies.accounts import create_account, issue_token
from labeling.studies.services import create_study
from labeling.workflows.uploads import upload_scan
from labeling.workflows.withdrawal import withdraw
from tests.support.scans import as_nifti, coded, unique
"""
HISTORY = """
prepare_storage()
admin = create_account(name="admin", password="the first password", admin=True)
leaver = create_account(name="leaver", password="another password", admin=True)
study = create_study(name="Hips", creator=admin)
access = access_to(admin, study.pk)
study.memberships.create(user=leaver, role="coordinator")
TOTPDevice.objects.create(user=admin, name="lost phone")
issue_token(user=leaver)
for code in ("EARLY", "LATE", "STAYS", "HIDDEN"):
    files = [ContentFile(as_nifti(unique(coded(4))), "scan")]
    upload_scan(access=access, files=files, details=Details(patient=code, side="left"))
    run(Job.objects.latest("pk").pk)
call_command("backup", "oldest.zip")
withdraw(access=access, patient=study.patients.get(code="EARLY"))
call_command("backup", "backup.zip")

withdraw(access=access, patient=study.patients.get(code="LATE"))
study.scans.filter(exam__patient__code="HIDDEN").update(needs_review=True)
leaver.memberships.all().delete()
leaver.tokens.all().delete()
leaver.is_superuser = False
leaver.save()
admin.set_password("the second password")
admin.save()
TOTPDevice.objects.all().delete()
TOTPDevice.objects.create(user=admin, name="new phone")
study.memberships.create(user=create_account(name="joiner", password=None), role="reader")
create_study(name="Later", creator=admin)
call_command("backup", "newer.zip")
call_command("backup", "notes.zip", withdrawals_only=True)
"""
ACCESS_QUERIES = (
    "SELECT id, username, password, is_superuser, is_active FROM studies_user ORDER BY id",
    "SELECT user_id, role FROM studies_membership WHERE study_id = 1 ORDER BY id",
    "SELECT user_id, name, key FROM otp_totp_totpdevice",
    "SELECT digest FROM studies_apitoken",
)
CODES_WITH_SCANS = """
SELECT code FROM studies_patient JOIN studies_exam ON patient_id = studies_patient.id ORDER BY code
"""


@dataclass
class OldSite:
    site: Site
    backup: Path


def create_history(site):
    env = site.env | {
        "DJANGO_SETTINGS_MODULE": "ddhlab.settings",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    subprocess.run([sys.executable, "-c", PRELUDE + HISTORY], env=env, cwd=site.folder, check=True)
    return OldSite(site, site.folder / "backup.zip")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return create_history(Site(tmp_path_factory.mktemp("old")))


@pytest.fixture
def new_site(tmp_path):
    return Site(tmp_path)


def restore(site, *arguments):
    result = site.command("restore", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def list_pixel_files(site):
    return list(site.folder.glob("data/files/scans/*/*"))


def test_a_restore_over_its_own_site_keeps_the_current_access(stack):
    site = stack.site
    backup = create_history(site).backup
    expected = [site.sql(query) for query in ACCESS_QUERIES]
    restore(site, "--replace", backup)
    assert site.sql("SELECT name FROM studies_study") == [("Hips",)]
    assert [site.sql(query) for query in ACCESS_QUERIES] == expected


def test_a_restore_over_its_own_site_keeps_withdrawals_though_storage_was_lost(old, new_site):
    shutil.copytree(old.site.folder / "data", new_site.folder / "data")
    shutil.rmtree(new_site.folder / "data" / "files")
    restore(new_site, "--replace", old.backup)
    assert new_site.sql(CODES_WITH_SCANS) == [("HIDDEN",), ("STAYS",)]


def test_a_restore_over_its_own_site_shows_no_scan_that_was_hidden_since(old, new_site):
    shutil.copytree(old.site.folder / "data", new_site.folder / "data")
    restore(new_site, "--replace", old.backup)
    assert new_site.sql("SELECT id, needs_review FROM scans_scan ORDER BY id") == [(3, 0), (4, 1)]


def test_a_new_machine_restores_nothing_until_later_withdrawals_are_known(old, new_site):
    result = new_site.command("restore", old.backup)
    assert result.returncode == 1
    assert "--no-later-withdrawals" in result.stderr
    assert list_pixel_files(new_site) == []


@pytest.mark.parametrize("source", ["data/files/withdrawals", "newer.zip", "notes.zip"])
def test_a_new_machine_applies_the_withdrawals_that_it_is_given(old, new_site, source):
    restore(new_site, old.backup, "--withdrawals", old.site.folder / source)
    assert new_site.sql(CODES_WITH_SCANS) == [("HIDDEN",), ("STAYS",)]
    assert len(list_pixel_files(new_site)) == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("oldest.zip", "not newer than the backup"),
        ("backup.zip", "not newer than the backup"),
        ("data/files", "holds no withdrawal notes"),
        ("data/pseudonym_key", "not an intact backup"),
    ],
)
def test_a_source_that_cannot_know_later_withdrawals_is_refused(old, new_site, source, message):
    result = new_site.command("restore", old.backup, "--withdrawals", old.site.folder / source)
    assert message in result.stderr
    assert list_pixel_files(new_site) == []


def test_a_new_machine_revokes_passwords_and_tokens(old, new_site):
    output = restore(new_site, old.backup, "--no-later-withdrawals")
    assert "ddhlab resetlink" in output
    assert new_site.sql("SELECT id FROM studies_user WHERE password NOT LIKE '!%'") == []
    assert new_site.sql("SELECT id FROM studies_apitoken") == []
    assert new_site.command("resetlink", "admin").stdout.startswith("http")


def test_a_planned_move_can_keep_passwords_and_tokens(old, new_site):
    restore(new_site, old.backup, "--no-later-withdrawals", "--keep-passwords")
    assert new_site.sql("SELECT id FROM studies_user WHERE password LIKE '!%'") == []
    assert len(new_site.sql("SELECT id FROM studies_apitoken")) == 1


def test_a_standby_that_is_older_than_the_backup_counts_as_a_new_machine(old, new_site):
    restore(new_site, old.site.folder / "oldest.zip", "--no-later-withdrawals")
    assert "--no-later-withdrawals" in new_site.command("restore", "--replace", old.backup).stderr


def test_files_that_the_backup_lacks_are_erased_only_with_replace(old, new_site):
    later_file = new_site.folder / "data/files/scans/1/later.zip"
    later_file.parent.mkdir(parents=True)
    later_file.write_bytes(b"pixels")
    refused = new_site.command("restore", old.backup, "--no-later-withdrawals")
    assert "scans/1/later.zip" in refused.stderr
    assert later_file.exists()
    restore(new_site, old.backup, "--no-later-withdrawals", "--replace")
    assert not later_file.exists()
