# Postgres, the API and a fit worker. The three secrets have no defaults: see docs/operations.md.
name: mallows

x-mallows: &mallows
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data", /tmp]

x-database: &database
  MALLOWS_DATABASE_URL: postgresql://mallows@postgres/mallows
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: mallows
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, mallows]
      interval: 2s
      retries: 30

  api:
    <<: *mallows
    command: [mallows, serve, --host, 0.0.0.0, --no-worker, --workers, "${API_PROCESSES:-2}"]
    environment:
      <<: *database
      MALLOWS_ADMIN_KEY: ${MALLOWS_ADMIN_KEY:?set MALLOWS_ADMIN_KEY in .env}
      MALLOWS_API_KEY: ${MALLOWS_API_KEY:?set MALLOWS_API_KEY in .env}
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *mallows
    command: [mallows, worker]
    environment:
      <<: *database
      MALLOWS_DASK_ADDRESS: ${MALLOWS_DASK_ADDRESS:-}
    networks: [default, dask]
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  # Dask runs any code that it is sent, so only the fit worker shares its network.
  dask-scheduler:
    <<: *mallows
    profiles: [dask]
    command: [dask, scheduler, --host, 0.0.0.0, --no-dashboard]
    networks: [dask]
    healthcheck: {disable: true}

  dask-worker:
    <<: *mallows
    profiles: [dask]
    command: [dask, worker, "tcp://dask-scheduler:8786", --no-dashboard]
    networks: [dask]
    healthcheck: {disable: true}
    deploy: {replicas: 2}
    depends_on: [dask-scheduler]

networks:
  dask: {internal: true}

volumes:
  data:
  postgres:
