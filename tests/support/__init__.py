"""Helpers that several test suites share."""

import pytest

pytest.register_assert_rewrite("support.acceptance", "support.driver", "support.playbooks")
