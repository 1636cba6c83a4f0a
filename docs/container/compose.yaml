# One Talus node. container.md says how to load the image and make the secrets.
name: talus

services:
  talus:
    image: localhost/talus:latest
    pull_policy: never
    restart: unless-stopped
    # Running requests get 30 s on each listener.
    stop_grace_period: 3m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      TALUS_ROOT_ACCESS_KEY_FILE: /run/secrets/root-access-key
      TALUS_ROOT_SECRET_KEY_FILE: /run/secrets/root-secret-key
      TALUS_BUCKETS: data
      TALUS_ADMIN_LISTEN: 0.0.0.0:9001
    secrets: [root-access-key, root-secret-key]
    # A published port bypasses most firewalls, so both stay on the host's loopback.
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    volumes: ["data:/data", "state:/state"]
    healthcheck:
      test: [CMD, /usr/bin/talus, health]
      interval: 10s
      timeout: 5s
      start_period: 5m

# 'docker compose down --volumes' deletes the store.
volumes:
  data:
  state:

secrets:
  root-access-key: {file: secrets/root-access-key}
  root-secret-key: {file: secrets/root-secret-key}
