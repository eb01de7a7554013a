from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "labeling.workflows"

    def ready(self) -> None:
        """Declare every kind of job, in workers too."""
        for module in ("demo", "exports", "review", "scoring", "studies", "training", "uploads"):
            import_module(f"{self.name}.{module}")
