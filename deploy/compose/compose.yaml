# Hourgate on PostgreSQL. It needs a .env file beside this one: docs/deploy.md has the steps.
name: hourgate

services:
  hourgate:
    build: ../..
    image: hourgate:local
    pull_policy: build
    hostname: hourgate # each record's node
    env_file: .env # providers' keys, and whatever else the config names
    environment:
      HOURGATE_KEY: ${HOURGATE_KEY:?set it in .env}
      HOURGATE_ADMIN_TOKEN: ${HOURGATE_ADMIN_TOKEN:?set it in .env}
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # A published port bypasses many host firewalls, so these are for this machine until you widen them.
    ports: ["127.0.0.1:8484:8484", "127.0.0.1:8485:8485"]
    volumes:
      - ./config:/etc/hourgate:ro # the directory, since a mounted file misses an editor's rename
      - data:/var/lib/hourgate
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: hourgate
      POSTGRES_DB: hourgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 256mb
    # Over TCP, since the server that sets up a new database listens only on a socket.
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, hourgate], interval: 5s, start_period: 1m}
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  data:
  postgres:
