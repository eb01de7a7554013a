"""Settings. docs/administration.md lists the environment variables."""

from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from ddhlab.data_directory import create_private_data_directory, restrict_mode
from ddhlab.secret_key import stored_secret_key
from ddhlab.temporary_files import redirect_temporary_files

env = environ.Env()

DATA_DIR = Path(env.str("DDHLAB_DATA_DIR", "") or "~/.ddhlab").expanduser().resolve()
QUARANTINE_DIR = DATA_DIR / "quarantine"
create_private_data_directory(DATA_DIR)
redirect_temporary_files(DATA_DIR / "ddhlab.tmp")
QUARANTINE_DIR.mkdir(mode=0o700, exist_ok=True)

S3_BUCKET = env.str("DDHLAB_S3_BUCKET", "")
_secret_key, _pseudonym_key = (
    env.str(f"DDHLAB_{name}_KEY", "") for name in ("SECRET", "PSEUDONYM")
)
if S3_BUCKET and not _pseudonym_key:
    raise ImproperlyConfigured(
        "With DDHLAB_S3_BUCKET, set DDHLAB_PSEUDONYM_KEY. Each host would otherwise make its own, "
        "and give one patient different pseudonyms."
    )
SECRET_KEY = _secret_key or stored_secret_key(DATA_DIR / "secret_key")
PSEUDONYM_KEY_FILE = None if _pseudonym_key else DATA_DIR / "pseudonym_key"
PSEUDONYM_KEY = stored_secret_key(PSEUDONYM_KEY_FILE) if PSEUDONYM_KEY_FILE else _pseudonym_key

LISTEN = env.str("DDHLAB_LISTEN", "127.0.0.1:8000")
PUBLIC_URL = env.str("DDHLAB_PUBLIC_URL", "").rstrip("/")
BEHIND_TLS = bool(PUBLIC_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
if BEHIND_TLS:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme != "https" or not _public.hostname or _public.path:
        raise ImproperlyConfigured(
            "Give DDHLAB_PUBLIC_URL as https://hips.example.org, with no path."
        )
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

ROOT_URLCONF = "ddhlab.urls"
TIME_ZONE = env.str("DDHLAB_TIME_ZONE", "UTC")
USE_I18N = False

INSTALLED_APPS = [
    "ddhlab",
    "frontend",
    "labeling.workflows",
    "labeling.reports",
    "labeling.training",
    "labeling.readings",
    "labeling.scoring",
    "labeling.scans",
    "labeling.studies",
    "labeling.jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "frontend.middleware.logged",
    "frontend.middleware.private_pages",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "frontend.sessions.idle_timeout",
    "frontend.sessions.SecondFactorRequired",
    "frontend.sessions.SignInRequired",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "object-src": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {
    "default": env.db()
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "ddhlab.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    for _suffix in ("", "-wal", "-shm"):  # DATABASE_URL can name a file in any directory.
        restrict_mode(Path(f"{DATABASES['default']['NAME']}{_suffix}"))
    # Without all three of WAL, IMMEDIATE and a timeout, concurrent writers get "locked" errors.
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; "
        "PRAGMA mmap_size=1000000000",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
else:
    # Compiling a dashboard's query takes PostgreSQL longer than running it.
    _given = env.db().get("OPTIONS", {})
    DATABASES["default"]["OPTIONS"] = {
        "options": "-c jit=off",
        "connect_timeout": 10,
        # A connection to a host that has become unreachable fails after 30 s.
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": 30_000,
        **_given,
    }
    DATABASES["default"]["ENGINE"] = "ddhlab.postgresql"

AUTH_USER_MODEL = "studies.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "studies"
LOGOUT_REDIRECT_URL = "sign-in"
SESSION_COOKIE_AGE = 12 * 60 * 60

IDLE_MINUTES = env.float("DDHLAB_IDLE_MINUTES", 30)
REQUIRE_TOTP = env.bool("DDHLAB_REQUIRE_TOTP", False)
OTP_TOTP_ISSUER = "ddhlab"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By account, not by address: behind a hospital's proxy everyone has the same one.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_USERNAME_CALLABLE = "frontend.sessions.attempted_username"
AXES_SENSITIVE_PARAMETERS = ["code"]
AXES_LOCKOUT_TEMPLATE = "frontend/locked_out.html"


def _storage(folder: str) -> dict[str, object]:
    if not S3_BUCKET:
        return {
            "BACKEND": "ddhlab.storage.DurableStorage",
            "OPTIONS": {"location": DATA_DIR / folder},
        }
    from botocore.config import Config  # noqa: PLC0415 - slow to import

    options = {
        "bucket_name": S3_BUCKET,
        "client_config": Config(
            connect_timeout=5,
            read_timeout=15,
            retries={"mode": "standard", "total_max_attempts": 2},
        ),
        "endpoint_url": env.str("DDHLAB_S3_ENDPOINT", "") or None,
        "location": folder,
        "file_overwrite": False,
    }
    return {"BACKEND": "ddhlab.s3.BucketStorage", "OPTIONS": options}


STORAGES = {
    "default": _storage("files"),
    "quarantine": _storage(QUARANTINE_DIR.name),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 5001
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "labeling.api.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "labeling.api.paging.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "labeling.api.errors.answer_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ddhlab",
    "DESCRIPTION": "Infant hip ultrasound studies. Frames count from 1. Research use only.",
    "VERSION": version("ddhlab"),
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "labeling.api.schema.add_errors",
    ],
    "ENUM_NAME_OVERRIDES": {
        "ScanStatus": "labeling.scans.models.ScanStatus",
        "RunStatus": "labeling.jobs.models.State",
        "Criterion": "labeling.readings.models.CRITERION_CHOICES",
    },
}

BROKER_FILE = DATA_DIR / "broker.sqlite3"
EMBEDDED_BROKER = not env.str("CELERY_BROKER_URL", "")
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or f"sqla+sqlite:///{BROKER_FILE}"
_REDIS_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 3, "socket_keepalive": True}
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"connect_args": {"timeout": 20}} if EMBEDDED_BROKER else _REDIS_OPTIONS
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "scoring"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# A child forked after TensorFlow has run hangs without a word.
CELERY_WORKER_POOL_START_METHOD = "spawn"
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 120
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "tidy": {
        "task": "ddhlab.tidy",
        "schedule": 600,
        "options": {"expires": 600, "queue": "chores"},
    },
}

_JSON_LOGS = env.bool("DDHLAB_JSON_LOGS", False)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"scrubbed": {"()": "ddhlab.logs.Scrubbed", "as_json": _JSON_LOGS}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "scrubbed"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{
            name: {"level": "INFO" if _JSON_LOGS else "WARNING"}
            for name in ("frontend", "labeling")
        },
        **{name: {"level": "ERROR"} for name in ("axes", "django.request", "waitress")},
        # These would quote a header, or a path with a secret in it.
        **{name: {"level": "CRITICAL"} for name in ("pydicom", "django.security.csrf")},
    },
}
