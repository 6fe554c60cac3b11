# Two replicas on PostgreSQL, behind an HTTPS proxy. See docs/containers.md.
name: toolkeep

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-replica: &replica
  <<: *confined
  image: toolkeep:local
  pull_policy: never
  environment:
    PUBLIC_URL: https://${PUBLIC_HOST:?}${PUBLIC_PATH:-}
    # The database has a network to itself and the replicas. For one elsewhere, use sslmode=verify-full.
    DATABASE_URL: postgres://toolkeep:${DATABASE_PASSWORD:?}@postgres:5432/toolkeep?sslmode=disable
    TOOLKEEP_STORE_KEY: ${TOOLKEEP_STORE_KEY:?}
    SSO_ISSUER: ${SSO_ISSUER:?}
    SSO_CLIENT_ID: ${SSO_CLIENT_ID:?}
    SSO_CLIENT_SECRET: ${SSO_CLIENT_SECRET:?}
  # The folder, since a mounted file would not follow an editor that saves by renaming.
  volumes: ["../config:/etc/toolkeep:ro"]
  tmpfs: [/tmp, "/var/lib/toolkeep:uid=10001,gid=10001,mode=0700,exec"]
  networks: [web, store]
  depends_on:
    postgres: { condition: service_healthy }
  stop_grace_period: 35s
  mem_limit: 1g
  pids_limit: 1024

services:
  toolkeep-1:
    <<: *replica
    build: ../..
  toolkeep-2: *replica

  proxy:
    <<: *confined
    image: traefik:v3.7
    user: "65534:65534"
    command:
      - --entrypoints.https.address=:8443
      - --providers.file.filename=/etc/traefik/routes.yaml
      - --global.checknewversion=false
    environment:
      PUBLIC_HOST: ${PUBLIC_HOST:?}
      PUBLIC_PATH: ${PUBLIC_PATH:-}
    volumes: ["./routes.yaml:/etc/traefik/routes.yaml:ro", "./certs:/etc/traefik/certs:ro"]
    ports: ["443:8443"]
    networks: [web]

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?}
    volumes: ["store:/var/lib/postgresql", "./create-store.sql:/docker-entrypoint-initdb.d/create-store.sql:ro"]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    shm_size: 256m
    networks: [store]
    healthcheck:
      # Over TCP, since the server that runs create-store.sql listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      start_period: 60s
    stop_grace_period: 60s

networks:
  web:
  store: { internal: true }

volumes:
  store:
