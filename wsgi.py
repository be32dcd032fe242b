"""What gunicorn serves. Each worker imports it after the fork and after gevent has patched."""

from app import create_app

app = create_app()
