---
minor_changes:
  - The summary prints each finding as its code and a full sentence. It says ``error`` for ``fault`` and ``not checked`` for
    ``not seen``, and shortens a long run of one check. ``report.json`` keeps every finding, and merges those that differ
    only in their subjects.
  - A run that is refused because the cluster is up has one error for each harmful change, in place of one long sentence.
bugfixes:
  - The files in ``requests/outstanding/`` list every missing record and reservation. They used to stop after six.
