from typing import Any

from django.db import migrations

# SQLite drops these with the table, so a migration that remakes it must add them again.
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb.lower()} BEFORE {verb} ON studies_auditevent "
        "BEGIN SELECT RAISE(ABORT, 'The audit trail is append-only.'); END"
        for verb in ("UPDATE", "DELETE")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION ddhlab_append_only() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE integrity_constraint_violation "
        "USING MESSAGE = 'The audit trail is append-only.'; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON studies_auditevent "
        "FOR EACH STATEMENT EXECUTE FUNCTION ddhlab_append_only()",
    ],
}


def guard_the_trail(apps: Any, editor: Any) -> None:
    for statement in TRIGGERS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_server_and_dashboards")]
    operations = [migrations.RunPython(guard_the_trail)]
