"""MLflow's server application, with other first-visit defaults. The server process imports this module."""

from pathlib import Path
from typing import Any

# MLflow keeps these preferences in the browser only. Without them, a click on a run switches to the GenAI
# pages, and an assistant panel covers a quarter of the window. A choice that the user has made is kept.
_DEFAULTS_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""


def create_app() -> Any:
    """Return MLflow's ASGI application, whose index page also runs the script above."""
    from flask import request
    from mlflow.server import app as flask_app
    from mlflow.server.fastapi_app import app

    page = Path(str(flask_app.static_folder), "index.html").read_text("utf-8")
    page = page.replace("</head>", f"{_DEFAULTS_SCRIPT}</head>", 1)
    flask_app.before_request(lambda: page if request.path == "/" else None)
    return app
