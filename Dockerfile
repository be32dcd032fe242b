FROM python:3.11-slim

ENV PATH=/opt/dmr/venv/bin:$PATH DMR_CACHE=/opt/dmr/cache DMR_HOME=/opt/dmr/home
WORKDIR /opt/dmr/app

COPY requirements.txt ./
RUN python -m venv /opt/dmr/venv && /opt/dmr/venv/bin/pip install --no-cache-dir --requirement requirements.txt

COPY pyproject.toml requirements.in README.md wsgi.py app.py ./
COPY dmr ./dmr
RUN pip install --no-cache-dir --no-deps . && rm -r build dmr *.egg-info
RUN dmr embed --download-only && chmod -R a+rX /opt/dmr/cache && install -d -m 1777 /opt/dmr/home

# The user "nobody", by number so that Kubernetes can tell that it is not root.
USER 65534:65534
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD python -c "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('PORT', 8000))); c.request('GET', '/api/health'); raise SystemExit(c.getresponse().status != 200)"
CMD ["gunicorn", "wsgi:app", "--config", "python:dmr.gunicorn_config"]
