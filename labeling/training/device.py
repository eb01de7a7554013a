"""What a run trains on, and the ways in which that fails. Importing this loads TensorFlow."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from labeling.jobs.registry import JobError
from labeling.training.progress import Progress

_NO_ROOM_TO_COPY = "Dst tensor is not initialized"
"""TensorFlow's words when a GPU is too full to take an array. It calls that an internal error."""


@contextmanager
def on_device(progress: Progress) -> Iterator[None]:
    """TensorFlow places the work itself: on the first GPU that it finds, or else on the CPU."""
    name = "a GPU" if tf.config.list_logical_devices("GPU") else "the CPU"
    progress.note(f"Training on {name}.")
    try:
        yield
    except FloatingPointError as error:
        raise JobError("Training diverged. Try a lower learning rate.") from error
    except tf.errors.OpError as error:
        if isinstance(error, tf.errors.ResourceExhaustedError) or _NO_ROOM_TO_COPY in error.message:
            advice = "Try a smaller batch or network."
            raise JobError(f"Training ran out of memory on {name}. {advice}") from error
        raise
