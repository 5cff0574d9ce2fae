"""TEMPORARY: import these from support.input_samples."""

from support.input_samples import AGENT_CONFIG as AGENT_CONFIG  # TEMPORARY
from support.input_samples import HELPERNODE as HELPERNODE  # TEMPORARY
