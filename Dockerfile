FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY engine engine
COPY migrations migrations
COPY app app
RUN python -m venv /opt/mallows \
    && /opt/mallows/bin/pip install --no-cache-dir --constraint constraints.txt ".[dask]"

FROM python:3.13-slim
COPY --from=build /opt/mallows /opt/mallows
# Kernels are compiled for the CPU that runs them, so they are cached in the volume, not the image.
ENV PATH=/opt/mallows/bin:$PATH \
    HOME=/data \
    MALLOWS_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/kernels
RUN install -d -o 10001 -g 10001 -m 700 /data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as http; c = http.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["mallows", "serve", "--host", "0.0.0.0"]
