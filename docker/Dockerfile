# Build from the repository's root: docker build -f docker/Dockerfile -t salience .
FROM python:3.11-slim AS build
# Not every platform has a wheel of every dependency.
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY consolidation consolidation
COPY pipeline pipeline
COPY salience salience
COPY schemas schemas
COPY stages stages
RUN python -m venv /opt/salience \
    && /opt/salience/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home salience \
    && install -d -o salience -g salience -m 700 /data /models
COPY --from=build /opt/salience /opt/salience
COPY docker/nightly.sh docker/healthy.py /app/
ENV PATH=/opt/salience/bin:$PATH \
    SALIENCE_HOME=/data \
    HF_HOME=/models
USER 10001
WORKDIR /app
VOLUME ["/data", "/models"]
EXPOSE 7411
CMD ["salience", "run"]
