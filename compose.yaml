# docs/deployment.md says what to put in .env.
x-dmr: &dmr
  build: .
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgresql://dmr@postgres/dmr
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    SECRET_KEY: ${SECRET_KEY:?Set SECRET_KEY in .env}
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    release: {condition: service_completed_successfully}

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: dmr
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 512m
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, dmr]
      interval: 2s
      retries: 60

  release:
    <<: *dmr
    command: [dmr, migrate]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *dmr
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *dmr
    command: [dmr, worker]
    healthcheck: {disable: true}

volumes:
  postgres:
