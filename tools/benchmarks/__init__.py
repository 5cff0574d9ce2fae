"""`make bench`: whole ansible-playbook runs, timed. docs/speed.md has the method and the figures."""
