"""Timeouts for a server that keeps its connections open but does not respond.

`statement_timeout` cannot cover this, because the server enforces it. TCP keepalives cannot
either, because the server's kernel answers them.
"""

from typing import Any

import psycopg
from django.db.backends.postgresql import base

HEALTH_CHECK_TIMEOUT_SECONDS = 5


class DatabaseWrapper(base.DatabaseWrapper):
    """Waits for each response for at most the database setting `RESPONSE_TIMEOUT`, in seconds."""

    _checking_health = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        wait = connection.wait

        def wait_with_timeout(*args: Any, **kwargs: Any) -> Any:
            try:
                return wait(*args, **{"timeout": self._get_timeout(), **kwargs})
            except psycopg.OperationalError:
                if connection.info.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                    connection.close()  # The response is outstanding, so it cannot be reused.
                raise

        connection.wait = wait_with_timeout
        return connection

    def is_usable(self) -> bool:
        self._checking_health = True
        try:
            return super().is_usable()
        finally:
            self._checking_health = False

    def _get_timeout(self) -> float | None:
        if self._checking_health:
            return HEALTH_CHECK_TIMEOUT_SECONDS
        return self.settings_dict.get("RESPONSE_TIMEOUT")
