"""Upkeep of the embedded broker, a SQLite file of its own."""

import sqlite3
from contextlib import closing

from django.conf import settings

from ddhlab.celery import app
from labeling.jobs.models import Queue


def create_broker() -> None:
    """Make the tables and queues once, before several processes race to."""
    with closing(sqlite3.connect(settings.BROKER_FILE)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in Queue.values:
            connection.default_channel.queue_declare(queue)


def prune_delivered() -> None:
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=20)) as database, database:
        database.execute("DELETE FROM kombu_message WHERE NOT visible")
