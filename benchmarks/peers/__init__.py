"""Beside Label Studio, MONAI Label and Retuve. The first run installs them, in several GB."""

from benchmarks.peers import labelling, measuring


def report():
    labelling.report()
    measuring.report()
