from .table import run_probe as run_probe  # TEMPORARY
