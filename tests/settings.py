import atexit
import os
import shutil
import tempfile

_system_temporary_directory = tempfile.gettempdir()
os.environ["DDHLAB_DATA_DIR"] = tempfile.mkdtemp(prefix="ddhlab-tests-")
atexit.register(shutil.rmtree, os.environ["DDHLAB_DATA_DIR"], ignore_errors=True)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

if os.environ.get("DDHLAB_TEST_ON_POSTGRES"):
    from tests.support.services import Postgres

    _postgres = Postgres().__enter__()
    atexit.register(_postgres.__exit__)
    os.environ["DATABASE_URL"] = _postgres.url("postgres")

from ddhlab.settings import *  # noqa: E402, F403

# The servers that tests start may run as other accounts, which cannot enter the data directory.
tempfile.tempdir = os.environ["TMPDIR"] = _system_temporary_directory

# Tests that use these settings run jobs themselves; the others start the real server.
CELERY_BROKER_URL = "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
