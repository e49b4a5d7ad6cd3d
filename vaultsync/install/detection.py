"""Finds the assistants on this machine."""

import shutil

from vaultsync.install import hermes_setup, openclaw_setup
from vaultsync.install.coding_setup import LAYOUTS, user_folder


def hosts_here() -> dict[str, str]:
    """The name and title of each whose program is on the PATH, or that has a folder of settings."""
    known = {host: (layout.title, user_folder(host)) for host, layout in LAYOUTS.items()}
    known["hermes"] = "Hermes", hermes_setup.usual_home()
    known["openclaw"] = "OpenClaw", openclaw_setup.locate()[0]
    return {
        host: title
        for host, (title, folder) in known.items()
        if folder.is_dir() or shutil.which(host)
    }
