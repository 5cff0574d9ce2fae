"""TEMPORARY: delete this file together with _host/entries.py, its last importer."""

from .options import SubnetArgument as SubnetArgument  # TEMPORARY
