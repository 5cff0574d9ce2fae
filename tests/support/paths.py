"""Reads the install paths in a run's report."""


def states(run, name):
    """Return the state of each step of one path."""
    (path,) = (path for path in run.report["path"] if path["name"] == name)
    return {step["step"]: step["state"] for step in path["steps"]}


def steps_in_state(run, name, state):
    return {step for step, found in states(run, name).items() if found == state}


def failed_steps(run):
    """Return each step that has failed, as `<path> <step>`."""
    return [line.partition(":")[0] for line in run.steps("failed")]


def assert_ready(run):
    assert (run.verdict, run.warnings) == ("ready", []), run.errors + run.steps("not_seen")
