minor_changes:
  - A boolean in the description may have any spelling that Ansible accepts, such as ``y`` or ``n``.
  - A YAML syntax error in an input file is reported in the parser's own words, with its line.
breaking_changes:
  - >-
    Every playbook now needs the ``charset-normalizer`` library on the controller, which ``requests`` also installs.
    To upgrade, run ``pip install -r requirements.txt``.
