# Sourced with $checkout set: makes the checkout usable as the collection, with the tools in .cache/venv.
export ANSIBLE_COLLECTIONS_PATH="$checkout/.cache/collections"
export PYTHONPATH="$ANSIBLE_COLLECTIONS_PATH:$checkout/tests:$checkout/tools"
# The benchmarks set LAB_UNTUNED, to time Python and Ansible as users have them.
if [ -z "${LAB_UNTUNED:-}" ]; then
    PYTHONPATH="$PYTHONPATH:$checkout/tests/lab/python"
    export ANSIBLE_INTERNAL_POLL_INTERVAL=0.02 # by default it looks for a task's result 1000 times a second
fi
export PYTHONPYCACHEPREFIX="$checkout/.cache/bytecode/$(id -u)"
# The prefix hides all installed bytecode. If none may be written, each process compiles all that it imports.
unset PYTHONDONTWRITEBYTECODE
export PATH="$checkout/.cache/venv/bin:$PATH:/usr/sbin:/sbin"
# With this, each Python that has the package `coverage` measures plugins/. `make coverage` reports it.
if [ -n "${DAY0_COVERAGE:-}" ]; then
    export DAY0_CHECKOUT="$checkout" COVERAGE_PROCESS_START="$checkout/pyproject.toml"
fi
export LC_ALL=C.UTF-8
