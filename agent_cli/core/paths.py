"""Where files are kept. `AGENT_HOME` moves them all under one folder."""

import os
from pathlib import Path

APP_NAME = "smallmodel-agent"


def config_dir() -> Path:
    """For what the user writes: config, manifest and model families."""
    import platformdirs

    return _home() or platformdirs.user_config_path(APP_NAME, appauthor=False)


def data_dir() -> Path:
    """For what the program writes: sessions, trust records, logs and the private engine."""
    import platformdirs

    return _home() or platformdirs.user_data_path(APP_NAME, appauthor=False)


def cache_dir() -> Path:
    """For what can be made again, such as the index of a folder."""
    import platformdirs

    home = _home()
    return home / "cache" if home else platformdirs.user_cache_path(APP_NAME, appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("AGENT_HOME")
    return Path(home).expanduser().absolute() if home else None
