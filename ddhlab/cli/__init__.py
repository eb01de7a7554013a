"""The ``ddhlab`` command. Each subcommand imports only what it needs, to start quickly."""

import argparse
import importlib
import sys

FILE_COMMANDS = {
    "inspect": "show what intake would make of each file",
    "score": "score files",
    "simulate": "write simulated volumes and their truth",
    "train-starters": "train the starter models on simulated hips",
}
SITE_COMMANDS = {
    "serve": "run the site, the workers and the scheduler",
    "adduser": "create an account",
    "import": "import scans, a roster, labels or a data set",
    "listen": "receive scans from a scanner over DICOM",
    "train": "train a model on a study's labels",
    "export": "write a study's data set, report or tables",
    "backup": "write an archive of the whole site",
    "restore": "verify such an archive, and restore it",
    "changepassword": "set an account's password",
    "resetlink": "print a link at which a person sets their own",
    "run": "run one of the site's processes",
    "ready": "check that it is alive",
}


def main() -> None:
    commands = SITE_COMMANDS | FILE_COMMANDS
    parser = argparse.ArgumentParser(
        prog="ddhlab",
        description="Infant hip ultrasound studies. Research use only.",
        epilog="commands:\n" + "\n".join(f"  {name:16}{text}" for name, text in commands.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=commands, metavar="COMMAND")
    name = parser.parse_args(sys.argv[1:2]).command
    if name in SITE_COMMANDS:
        importlib.import_module("ddhlab.cli.django_commands").run_django_command(sys.argv)
        return
    module = importlib.import_module(f"ddhlab.cli.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(prog=f"ddhlab {name}", description=module.__doc__)
    module.add_arguments(parser)
    sys.exit(module.run(parser.parse_args(sys.argv[2:])))
