"""Settings for a real worker that also has jobs that never return."""

from ddhlab.settings import *  # noqa: F403

CELERY_IMPORTS = ["tests.support.blocking_job_kinds"]
