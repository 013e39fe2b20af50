# Willow on PostgreSQL and Redis. Put the settings in .env (see docs/deploying.md), then `docker compose up`.

x-willow: &willow
  build: .
  restart: unless-stopped
  init: true
  # Longer than a worker's --finish, so that it can hand back what it has not finished.
  stop_grace_period: 40s
  read_only: true
  tmpfs: ["/tmp", "/data:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://willow:${POSTGRES_PASSWORD:?set it in .env}@postgres/willow
    REDIS_URL: redis://redis:6379
    WILLOW_SECRET_KEY: ${WILLOW_SECRET_KEY:?set it in .env}
    WILLOW_BASE_URL: ${WILLOW_BASE_URL:?set it in .env}
    WILLOW_LIVE_PORT: "8001"
    WILLOW_LOG_FORMAT: ${WILLOW_LOG_FORMAT:-json}
    WILLOW_LOG_LEVEL: ${WILLOW_LOG_LEVEL:-info}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 2m # the first process to start migrates the database, and the others wait

services:
  web:
    <<: *willow
    command: [willow, serve, --role, web, --role, live, --host, 0.0.0.0, --port, "8000", --processes, "2"]
    ports: ["127.0.0.1:8000:8000", "127.0.0.1:8001:8001"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  # Answers in meetings have a process of their own, so that a crowd of summaries cannot slow them.
  chat:
    <<: *willow
    command: [willow, serve, --role, worker, --work, chat, --role, scheduler, --finish, "30"]
    healthcheck:
      <<: *health
      test: [CMD, willow, health, worker]

  worker:
    <<: *willow
    command: [willow, serve, --role, worker, --work, rest, --finish, "30"]
    healthcheck:
      <<: *health
      test: [CMD, willow, health, worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: willow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    stop_grace_period: 1m
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, willow]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers; what is owed is in PostgreSQL.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
