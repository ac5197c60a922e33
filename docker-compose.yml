# docs/deploying.md explains this file. Cameras go in site/site.toml, and secrets in .env.
name: reidstream

x-environment: &environment
  REIDSTREAM_CONFIG: /site/site.toml
  REIDSTREAM_REDIS: redis://redis:6379
  REIDSTREAM_FRAMES_REDIS: redis://frames-redis:6379
  REIDSTREAM_REDIS_PASSWORD: &password ${REIDSTREAM_REDIS_PASSWORD:?set it in .env}

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: json-file, options: { max-size: 10m, max-file: "3" } }

x-worker: &worker
  <<: *service
  build: .
  environment: *environment
  volumes: ["./site:/site:ro"]
  cap_drop: [ALL]
  stop_grace_period: 20s
  depends_on:
    redis: { condition: service_healthy }
    frames-redis: { condition: service_healthy }

x-health: &health { interval: 30s, timeout: 10s, retries: 3, start_period: 30s }

x-redis: &redis
  <<: *service
  image: redis:8-alpine
  environment: { REDISCLI_AUTH: *password }
  healthcheck: { test: [CMD-SHELL, "redis-cli ping | grep -q PONG"], interval: 5s, retries: 60 }

services:
  redis:
    <<: *redis
    # Without its binary preamble, the append-only file keeps no bytes of what `forget` deleted.
    command: [redis-server, --requirepass, *password, --save, "", --appendonly, "yes", --aof-use-rdb-preamble, "no"]
    volumes: ["gallery:/data"]
    ports: ["127.0.0.1:6379:6379"]

  frames-redis:
    <<: *redis
    command: [redis-server, --requirepass, *password, --save, "", --appendonly, "no"]
    ports: ["127.0.0.1:6380:6379"]

  decoder:
    <<: *worker
    command: [decoder, --stay]
    env_file: [{ path: .env, required: false }] # the cameras' passwords
    healthcheck: { <<: *health, test: [CMD, reidstream, health, decoder] }

  embedder:
    <<: *worker
    command: [embedder]
    healthcheck: { <<: *health, test: [CMD, reidstream, health, embedder] }

  tracker:
    <<: *worker
    command: [tracker]
    healthcheck: { <<: *health, test: [CMD, reidstream, health, tracker] }

  linker:
    <<: *worker
    command: [linker]
    healthcheck: { <<: *health, test: [CMD, reidstream, health, linker] }

  api:
    <<: *worker
    command: [api, --host, 0.0.0.0, --port, "8470"]
    environment:
      <<: *environment
      REIDSTREAM_TOKEN: ${REIDSTREAM_TOKEN:?set it in .env}
    ports: ["127.0.0.1:8470:8470"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8470/health')"]

volumes:
  gallery:
