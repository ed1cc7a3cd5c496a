FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/annotate
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --locked --no-dev --extra postgres --no-install-project
COPY annotate_server annotate_server
COPY workers workers
RUN uv sync --locked --no-dev --extra postgres --no-editable

FROM python:3.13-slim
# Redis is here so that the image also runs alone.
RUN apt-get update && apt-get install -y --no-install-recommends redis-server && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 annotate && install -d -o annotate -m 700 /data
COPY --from=build /opt/annotate /opt/annotate
ENV PATH=/opt/annotate/bin:$PATH ANNOTATE_DATA_DIR=/data ANNOTATE_HOST=0.0.0.0 HF_HOME=/data/hub
USER annotate
VOLUME /data
EXPOSE 8000
CMD ["annotate", "serve"]
