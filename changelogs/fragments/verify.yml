---
minor_changes:
  - verify - in report.json, ``measured_from`` says ``simulated nodes`` where it said ``stand-ins``.
  - verify - when a record that provision manages is not answered, the advice about the resolver and the BIND view is a warning of its own.
bugfixes:
  - verify - a finding about DNS records holds every affected name and wanted record in its ``fields``, and follows the alias of every missing PTR record.
