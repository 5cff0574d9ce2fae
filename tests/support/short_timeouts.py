"""Shortens the timeouts in a test's runs, where the test only waits for them."""

SHORT_TIMEOUT = 0.4  # in seconds


def with_short_timeouts(driver):
    """Return the driver, set to wait only briefly for the addresses at which a teardown looks for a running cluster.

    This shortens every timeout of the run, so do not use it with a provider that writes through an API.
    """
    driver.pace = driver.pace._replace(longest_wait=SHORT_TIMEOUT)
    return driver
