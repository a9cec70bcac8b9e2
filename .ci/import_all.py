"""Import each module of the installed kya-ledger. Without --with-extras, theirs may be missing."""

import importlib
import pkgutil
import sys

# These load our plugins, so they are there whenever a plugin runs.
HOSTS = ("pytest", "inspect_ai")

for package in ("kya.ledger", "kya.projections", "kya.commands"):
    folders = importlib.import_module(package).__path__
    for module in pkgutil.walk_packages(folders, f"{package}."):
        if module.name.endswith("__main__"):
            continue
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            if error.name in HOSTS:
                continue
            # A library that is there but lacks a part is too old.
            if "--with-extras" in sys.argv or "." in str(error.name):
                raise
