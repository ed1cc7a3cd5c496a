"""gunicorn's configuration."""

from annotate_server.processes import end_with_parent, log_to_stderr

wsgi_app = "annotate_server.api.app:create_app()"
worker_class = "gthread"
workers = 1
preload_app = True  # a web worker that dies is then back in a moment
keepalive = 75
graceful_timeout = 2
timeout = 120
loglevel = "warning"
control_socket_disable = True


def post_fork(_server: object, _worker: object) -> None:
    end_with_parent()
    log_to_stderr()
