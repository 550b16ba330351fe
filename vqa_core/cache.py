"""Where downloads and other files that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """The folder that ROMCLEVR_CACHE names, or else the user's cache folder."""
    return Path(os.environ.get("ROMCLEVR_CACHE") or user_cache_path("romclevr"))
