"""Restoring a backup."""

import json
import zipfile
from collections.abc import Callable, Iterable
from itertools import batched
from pathlib import Path
from typing import Any

from django.apps import apps as installed
from django.apps.registry import Apps
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage, storages
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from labeling import archives
from labeling.backups import layout
from labeling.backups.replacing import LaterState, has_studies, hide_revoked_scans
from labeling.jobs.erasure import DEFAULT_STORAGE, QUARANTINE_STORAGE, delete_file
from labeling.jobs.file_ownership import allow_unowned_files
from labeling.jobs.presence import anything_running
from labeling.workflows.orphaned_files import MODELS_DIRECTORY, STUDY_DIRECTORIES, list_files

_BATCH = 2000


def check_backup(path: Path) -> dict[str, Any]:
    """Verify every file, and return the manifest."""
    with archives.verified(path, layout.MANIFEST, "a backup") as archive:
        manifest: dict[str, Any] = json.loads(archive.read(layout.MANIFEST))
    if manifest.get("withdrawals_only"):
        raise ValidationError(f"{path} holds only withdrawal notes. Give it as --withdrawals.")
    known = MigrationLoader(None).graph.nodes
    if manifest["format"] > layout.FORMAT or any(
        tuple(name) not in known for name in manifest["migrations"]
    ):
        raise ValidationError(f"ddhlab {manifest['release']} took this backup. Upgrade first.")
    return manifest


def check_target(manifest: dict[str, Any], *, replace: bool) -> None:
    if anything_running():
        raise ValidationError("ddhlab is running. Stop all of its processes first.")
    if has_studies() and not replace:
        raise ValidationError("This site has studies. --replace erases them, and restores over it.")
    if not replace and (names := _list_replaced_files(manifest)):
        raise ValidationError(
            f"Storage holds {len(names)} files that the backup lacks, such as {names[0]}. "
            "Use a newer backup, or give --replace, which erases them."
        )


def restore(
    path: Path,
    manifest: dict[str, Any],
    later_state: LaterState | None,
    on_progress: Callable[[float], None],
    *,
    revoke_credentials: bool,
) -> None:
    """Put a checked backup in place, with the tables as its own release had them.

    Files come first and only add, and the database changes in one transaction, so a failure
    leaves the site as it was. Migrating, and applying withdrawals, are the caller's next steps.
    """
    added_files: list[tuple[str, str]] = []
    with zipfile.ZipFile(path) as archive:
        try:
            members = sorted(set(manifest["files"]) & set(archive.namelist()))
            for index, member in enumerate(members):
                on_progress(index / len(members))
                name, alias = _locate_file(member)
                if not storages[alias].exists(name):
                    added_files.append((name, alias))
                _restore_file(archive, member)
            _restore_tables(archive, manifest, later_state, revoke_credentials=revoke_credentials)
        except Exception:
            for name, alias in added_files:
                delete_file(name, alias)
            raise


def _restore_tables(
    archive: zipfile.ZipFile,
    manifest: dict[str, Any],
    later_state: LaterState | None,
    *,
    revoke_credentials: bool,
) -> None:
    """One transaction also closes access and dooms replaced files, so no crash can skip those."""
    account_rows = later_state.account_rows if later_state else {}
    with connection.constraint_checks_disabled(), transaction.atomic():
        apps = _remake_tables([tuple(name) for name in manifest["migrations"]])
        models = layout.tables(apps)
        for name, model in models.items():
            _load(model, account_rows.get(name, layout.read_rows(archive, name)))
        with connection.cursor() as cursor:
            for sql in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(sql)
        apps.get_model("studies.Invitation").objects.all().delete()
        if later_state:
            hide_revoked_scans(apps, later_state)
        if revoke_credentials:
            apps.get_model("studies.ApiToken").objects.all().delete()
            apps.get_model("studies.User").objects.update(password=make_password(None))
        doomed_file = apps.get_model("jobs.DoomedFile")
        doomed_file.objects.bulk_create(
            doomed_file(name=name) for name in _list_replaced_files(manifest)
        )
        for study in apps.get_model("studies.Study").objects.all():
            subject = f"the backup of {manifest['taken_at']}"
            apps.get_model("studies.AuditEvent").objects.create(
                study_id=study.pk, action="restored", subject=subject, at=timezone.now()
            )
        connection.check_constraints()


def _list_replaced_files(manifest: dict[str, Any]) -> list[str]:
    """Return the stored files that no record would own after the restore."""
    restored_members = set(manifest["files"])
    return [
        name
        for directory in (*STUDY_DIRECTORIES, MODELS_DIRECTORY)
        for name in list_files(default_storage, directory)
        if layout.FILES + name not in restored_members
    ]


def _locate_file(member: str) -> tuple[str, str]:
    """Return the stored name and the storage alias of the archive's `member`."""
    alias = QUARANTINE_STORAGE if member.startswith(layout.UPLOADS) else DEFAULT_STORAGE
    return member.partition("/")[2], alias


def _restore_file(archive: zipfile.ZipFile, path: str) -> None:
    name, alias = _locate_file(path)
    storage = storages[alias]
    if storage.exists(name):
        with storage.open(name) as stored, archive.open(path) as member:
            if all(
                chunk == member.read(len(chunk)) for chunk in stored.chunks()
            ) and not member.read(1):
                return
        storage.delete(name)
    with archive.open(path) as member, allow_unowned_files():
        file = File(member)
        file.size = archive.getinfo(path).file_size
        storage.save(name, file)


def _remake_tables(migrations: list[Any]) -> Apps:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    ours = tuple(f"{app.label}_" for app in installed.get_app_configs())
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith((*ours, "django_")):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    wanted = [step for step in plan if (step[0].app_label, step[0].name) in migrations]
    apps = executor.migrate(migrations, plan=wanted).apps
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:  # Migrations left some to be checked at once.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    return apps


def _load(model: type[Model], rows: Iterable[dict[str, Any]]) -> None:
    """Insert `rows`. A column that a later release added is left to its migration."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        field.auto_now_add = False  # type: ignore[attr-defined]
    for batch in batched(rows, _BATCH, strict=False):
        model._base_manager.bulk_create(
            model(**{key: fields[key].to_python(row[key]) for key in row.keys() & fields.keys()})
            for row in batch
        )
