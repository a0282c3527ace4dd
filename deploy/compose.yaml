# A whole fleet on one host. docs/deployment.md shows how to write the .env file that it needs.
name: tapfleet

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# These networks stay within the host, and the API's port is published on loopback alone.
x-plain-http: &plain-http
  TAPFLEET_ALLOW_PLAIN_HTTP: "true"

services:
  postgres:
    <<: *confined
    image: postgres:17.10-trixie
    user: postgres
    environment:
      POSTGRES_USER: tapfleet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, which the temporary server of a first start does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tapfleet]
      interval: 5s
      start_period: 1m
    stop_grace_period: 1m

  redis:
    <<: *confined
    image: redis:8.2.9-alpine
    user: redis
    read_only: true
    # It holds nothing that matters, so it saves nothing.
    command: [
      redis-server, --save, "",
      --requirepass, "${REDIS_PASSWORD:?set it in .env}",
      --user, worker, "on", ">${REDIS_WORKER_PASSWORD:?set it in .env}",
      "~tapfleet:jobs:*", "&tapfleet:wake", "-@all", +lpop, +subscribe, +ping,
    ]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  api:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile, target: api }
    read_only: true
    tmpfs: [/tmp]
    env_file: [{ path: api.env, required: false }]
    environment:
      DATABASE_URL: postgres://tapfleet:${POSTGRES_PASSWORD}@postgres/tapfleet
      REDIS_URL: redis://:${REDIS_PASSWORD}@redis
      TAPFLEET_ADMIN_TOKEN: ${TAPFLEET_ADMIN_TOKEN:?set it in .env}
      TAPFLEET_SECRET_KEY: ${TAPFLEET_SECRET_KEY:?set it in .env}
      <<: *plain-http
    volumes: ["artifacts:/var/lib/tapfleet"]
    networks: [default, database]
    ports: ["127.0.0.1:60008:60008"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  desktop-token:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile, target: api }
    restart: "no"
    read_only: true
    entrypoint: [tapfleet-worker-token, compose-desktop, /var/lib/tapfleet/worker.toml]
    environment:
      TAPFLEET_URL: http://api:60008
      TAPFLEET_TOKEN: ${TAPFLEET_ADMIN_TOKEN}
      <<: *plain-http
    volumes: ["desktop-token:/var/lib/tapfleet"]
    healthcheck: { disable: true }
    depends_on:
      api: { condition: service_healthy }

  desktop:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile, target: desktop }
    # To run the desktop as a user who cannot read the worker's token, and to stop it.
    cap_add: [SETUID, SETGID, KILL]
    read_only: true
    tmpfs: [/tmp]
    env_file: [{ path: desktop.env, required: false }]
    environment:
      TAPFLEET_URL: http://api:60008
      WORKER_TOKEN_FILE: /var/lib/tapfleet/worker.toml
      REDIS_URL: redis://worker:${REDIS_WORKER_PASSWORD}@redis
      <<: *plain-http
    volumes: ["desktop-token:/var/lib/tapfleet:ro", "desktop-data:/var/lib/tapfleet-worker"]
    # TAPFLEET_DRAIN_S, and 15 s to hand a task back.
    stop_grace_period: 45s
    depends_on:
      desktop-token: { condition: service_completed_successfully }

networks:
  database: { internal: true }

volumes:
  artifacts:
  desktop-data:
  desktop-token:
  postgres:
