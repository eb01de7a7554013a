#!/usr/bin/env python
"""Django's entry point. The same commands work as ``ddhlab COMMAND``."""

import sys

from ddhlab.cli.django_commands import run_django_command

if __name__ == "__main__":
    run_django_command(sys.argv)
