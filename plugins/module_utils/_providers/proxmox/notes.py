from .names import object_name as object_name  # TEMPORARY
from .state import ProxmoxState, SavedSetting  # TEMPORARY

Notes = ProxmoxState  # TEMPORARY
Note = SavedSetting  # TEMPORARY
