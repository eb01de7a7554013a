"""Importing a label from a table."""

from labeling.workflows.imports import import_table


def import_label(cast, scan_id, reader_name, last_frame=20):
    """Import frames 10 to `last_frame` for `reader_name`, as the study's coordinator."""
    content = f"scan,reader,first,last\n{scan_id},{reader_name},10,{last_frame}\n".encode()
    assert not import_table(access=cast.access, kind="labels", content=content).problems
