from django.apps import AppConfig


class WiringConfig(AppConfig):
    name = "ddhlab"

    def ready(self) -> None:
        import ddhlab.celery  # noqa: F401, PLC0415 - makes it the app that jobs are sent through
