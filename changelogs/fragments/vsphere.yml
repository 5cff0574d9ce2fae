breaking_changes:
  - >-
    A provider now refuses a library that is older than ``requirements.txt`` allows, and names the version that it needs.
    To upgrade, run the ``pip`` command in the message. ``requests`` may now be as old as 2.25, but not 2.32.0 to 2.32.2.
bugfixes:
  - HTTPS to an IP address no longer crashes with version 1 of ``urllib3``, which Debian 12 has.
  - With some versions of ``requests``, an error could show an API key that ended in a line break.
