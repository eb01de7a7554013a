"""Wiring: settings, URLs, the Celery app and the ddhlab command."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Otherwise a run takes nearly all of a GPU's memory, whoever else needs it.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# The geometry's matrices are tiny: BLAS threads would only spin against the network's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
