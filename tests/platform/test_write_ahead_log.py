"""Deleted rows leave SQLite's files even if a reader delays the checkpoint."""

import subprocess
import sys

from tests.support.site import Site

SCRIPT = """
import sqlite3, subprocess
import django; django.setup()
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from labeling.jobs.models import DoomedFile
from labeling.jobs.write_ahead_log import truncate_log_if_pending, truncate_log_on_commit

def print_whether_found():
    paths = settings.DATA_DIR.glob("ddhlab.sqlite3*")
    print(b"marker text" in subprocess.check_output(["cat", *paths]))

call_command("migrate", "jobs", verbosity=0)
DoomedFile.objects.create(name="marker text")
reader = sqlite3.connect(settings.DATA_DIR / "ddhlab.sqlite3", autocommit=True)
reader.execute("BEGIN").execute("SELECT name FROM jobs_doomedfile").fetchall()
with transaction.atomic():
    DoomedFile.objects.all().delete()
    truncate_log_on_commit()
print_whether_found()
reader.execute("ROLLBACK")
truncate_log_if_pending()
print_whether_found()
"""


def test_a_truncation_that_a_reader_blocks_is_retried(tmp_path):
    env = Site(tmp_path).env | {"DJANGO_SETTINGS_MODULE": "ddhlab.settings"}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True)
    assert output.split() == ["True", "False"]
