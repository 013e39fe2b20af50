# Willow on PostgreSQL and Redis. Put the settings in .env (see docs/deploying.md), then `docker compose up`.

x-willow: &willow
  build: .
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://willow:${POSTGRES_PASSWORD:?set it in .env}@postgres/willow
    REDIS_URL: redis://redis:6379
    WILLOW_SECRET_KEY: ${WILLOW_SECRET_KEY:?set it in .env}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *willow
    command: [willow, serve, --role, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  worker:
    <<: *willow
    command: [willow, serve, --role, worker]

  scheduler:
    <<: *willow
    command: [willow, serve, --role, scheduler]

  live:
    <<: *willow
    command: [willow, serve, --role, live]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: willow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, willow]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers; what is owed is in PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
