FROM python:3.11-slim

ENV PATH=/opt/venv/bin:$PATH \
    GABORSCOPE_HOME=/data \
    NUMBA_CACHE_DIR=/tmp/cache/numba \
    MPLCONFIGDIR=/tmp/cache/matplotlib

WORKDIR /src
COPY requirements/runtime.txt requirements/
RUN python -m venv /opt/venv && pip install --quiet --no-cache-dir -r requirements/runtime.txt

COPY pyproject.toml README.md LICENSE ./
COPY core core
COPY service service
COPY training training
COPY cli cli
RUN pip install --quiet --no-cache-dir --no-deps .

# Compile the numerical loops and list the fonts now, rather than at every start.
RUN python -c "from gaborscope_service.app import warm_up; warm_up()" \
    && python -c "import matplotlib.font_manager" \
    && mv /tmp/cache /opt/cache \
    && chmod -R a+rX /opt/cache \
    && install -d -o 10001 -g 10001 /data

USER 10001:10001
ENV HOME=/tmp
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]

# numba and matplotlib ignore a cache that they cannot write to, so they get a copy in /tmp.
ENTRYPOINT ["sh", "-c", "cp -R /opt/cache /tmp/ && exec gaborscope \"$@\"", "gaborscope"]
# This refuses to start without GABORSCOPE_TOKEN, unless GABORSCOPE_PUBLISHED_ON is loopback.
CMD ["serve", "--host", "0.0.0.0"]
