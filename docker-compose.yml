# docs/server.md says what to put in .env. Nothing here has a default secret.
name: ddhlab

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 2m
  start_interval: 3s

x-app: &app
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  volumes: [data:/data]
  environment:
    DATABASE_URL: postgres://ddhlab:${POSTGRES_PASSWORD:?}@postgres:5432/ddhlab
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    DDHLAB_SECRET_KEY: ${DDHLAB_SECRET_KEY:?}
    DDHLAB_PSEUDONYM_KEY: ${DDHLAB_PSEUDONYM_KEY:?}
    DDHLAB_PUBLIC_URL: ${DDHLAB_PUBLIC_URL:?}
    DDHLAB_LISTEN: 0.0.0.0:8000
    DDHLAB_JSON_LOGS: "true"
    DDHLAB_TIME_ZONE: ${DDHLAB_TIME_ZONE:-UTC}
    DDHLAB_REQUIRE_TOTP: ${DDHLAB_REQUIRE_TOTP:-false}
    DDHLAB_IDLE_MINUTES: ${DDHLAB_IDLE_MINUTES:-30}
    DDHLAB_S3_BUCKET: ${DDHLAB_S3_BUCKET:-}
    DDHLAB_S3_ENDPOINT: ${DDHLAB_S3_ENDPOINT:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}

x-worker: &worker
  <<: *app
  depends_on:
    web: {condition: service_healthy} # It has migrated by then.

services:
  web:
    <<: *app
    command: [ddhlab, run, web]
    ports: ["127.0.0.1:8000:8000"] # For the TLS proxy on this host.
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, ddhlab, ready, web]

  scoring:
    <<: *worker
    command: [ddhlab, run, scoring]
    healthcheck:
      <<: *health
      test: [CMD, ddhlab, ready, scoring]

  training:
    <<: *worker
    command: [ddhlab, run, training]
    healthcheck:
      <<: *health
      test: [CMD, ddhlab, ready, training]

  chores:
    <<: *worker
    command: [ddhlab, run, chores]
    healthcheck:
      <<: *health
      test: [CMD, ddhlab, ready, chores]

  beat:
    <<: *worker
    command: [ddhlab, run, scheduler]
    healthcheck:
      <<: *health
      test: [CMD, ddhlab, ready, scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256m
    # By default it logs a failed statement and the offending row, which can hold patient data.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: ddhlab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ddhlab]

  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, ping]

volumes:
  data:
  postgres:
