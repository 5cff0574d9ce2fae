from ...module_utils._probes.shell import SHELL_PROBES  # TEMPORARY
from ...module_utils._probes.shell import Shell as Shell  # TEMPORARY

BY_SHELL = SHELL_PROBES  # TEMPORARY
