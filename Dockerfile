FROM python:3.12-slim AS build
WORKDIR /source
RUN python -m venv /opt/checkpoint
COPY requirements.lock ./
RUN /opt/checkpoint/bin/pip install --no-cache-dir --requirement requirements.lock
COPY pyproject.toml README.md app.yml ./
COPY bot bot
RUN /opt/checkpoint/bin/pip install --no-cache-dir --no-deps .

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home checkpoint && install -d -o checkpoint -m 700 /data
COPY --from=build /opt/checkpoint /opt/checkpoint
ENV PATH=/opt/checkpoint/bin:$PATH CHECKPOINT_DATA_DIR=/data PORT=8000 PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=4); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["checkpoint"]
CMD ["serve", "--host", "0.0.0.0"]
