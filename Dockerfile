FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY bot bot
RUN python -m venv /opt/wardmote \
    && /opt/wardmote/bin/pip install --no-cache-dir --constraint constraints.txt ".[pdf,postgres]"

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-create-home --home-dir /data wardmote \
    && install -d -o wardmote -m 700 /data
COPY --from=build /opt/wardmote /opt/wardmote
ENV PATH=/opt/wardmote/bin:$PATH WARDMOTE_HOME=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["wardmote", "serve", "--host", "0.0.0.0", "--port", "8000"]
