# Put POSTGRES_PASSWORD (letters and digits) and ANTHROPIC_API_KEY into `.env`, with any other settings.
# `docker compose up` then prints the set-up link.
services:
  wardmote:
    build: .
    restart: unless-stopped
    init: true
    env_file: .env
    environment:
      WARDMOTE_DATABASE_URL: postgresql://wardmote:${POSTGRES_PASSWORD:?set it in .env}@postgres/wardmote
    ports:
      - 127.0.0.1:8000:8000 # for your HTTPS proxy
    volumes:
      - data:/data
    stop_grace_period: 40s # longer than WARDMOTE_DRAIN_SECONDS
    cap_drop: [ALL]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: wardmote
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wardmote]
      interval: 5s

volumes:
  data:
  postgres:
