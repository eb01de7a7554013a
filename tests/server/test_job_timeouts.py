"""A real worker kills a job at its time limit, and then runs the next job."""

import subprocess
import sys
from pathlib import Path

import pytest

from labeling.jobs.models import Queue
from tests.support.parts import Parts
from tests.support.site import DDHLAB, wait_for

MESSAGE = "The job was stopped because it exceeded its time limit of 5 seconds."


@pytest.mark.parametrize("queue", Queue.values)
def test_a_job_blocked_in_native_code_fails_and_frees_its_worker(stack, queue):
    env = stack.site.env | {
        "DJANGO_SETTINGS_MODULE": "tests.support.blocking_settings",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    with Parts(stack.site.folder, None, **env) as site:
        assert site.command("adduser", "admin", "--token").returncode == 0
        enqueue = [sys.executable, "-m", "tests.support.blocking_job_kinds", queue]
        subprocess.run(enqueue, env=site.env, check=True)
        site.start(queue, [*DDHLAB, "run", queue])
        wait_for(lambda: not site.sql("SELECT id FROM jobs_job WHERE finished_at IS NULL"), 240)
        assert site.sql("SELECT state, attempts, error FROM jobs_job ORDER BY id") == [
            ("failed", 1, MESSAGE),
            ("failed", 1, MESSAGE),
            ("succeeded", 1, ""),
        ]
        assert site.sql("SELECT name FROM studies_study") == [(MESSAGE,)] * 2
