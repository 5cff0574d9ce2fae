from .cluster import check_cluster as run  # TEMPORARY: delete this file

__all__ = ["run"]  # TEMPORARY
