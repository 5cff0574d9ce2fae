"""TEMPORARY: the plan's types are now in _model/plan.py."""

from .._model.plan import Flow as Flow  # TEMPORARY
from .._model.plan import Plan as Plan  # TEMPORARY
from .._model.plan import PlannedListener, PlannedRecord

Listener = PlannedListener  # TEMPORARY
Record = PlannedRecord  # TEMPORARY
