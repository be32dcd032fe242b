release: python -m dmr migrate
web: gunicorn wsgi:app --worker-class gevent --config python:dmr.gunicorn_config
worker: python -m dmr worker
