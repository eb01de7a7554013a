"""The site as a WSGI application."""

import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ddhlab.settings")
# Only for requests: a migration or a restore can take longer, and a job has its own time limit.
settings.DATABASES["default"]["RESPONSE_TIMEOUT"] = 5 * 60
application = get_wsgi_application()
import_module("ddhlab.request_buffers").install_request_parser()
import_module("labeling.jobs.presence").keep_announcing(["web"])
