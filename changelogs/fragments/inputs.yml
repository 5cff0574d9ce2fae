breaking_changes:
  - >-
    A node CSV whose rows or columns cannot be read for sure is an error that names the line. That covers stray quotes,
    ditto marks, spreadsheet errors, a ``#`` at the start of a first column that is not a node key, and a column such as
    ``NIC1 MAC`` or ``IP (eth0)`` with no plain ``mac`` or ``ip`` column. To upgrade, run ``plan`` and correct the lines
    that it names. A BMC's column, such as ``MAC (iDRAC)``, is no longer read as the node's, and ``Primary IP`` now is.
  - >-
    A ``group_vars``, ``host_vars`` or inventory file that Ansible cannot read is an error, and so is an installer's
    variable that cannot be evaluated or is not valid. They gave a warning, and the defaults were planned. To upgrade,
    correct the file, pass the variable with ``-e``, or set the key that the error names.
  - >-
    A list of two numbers in ``extra_flows[].ports`` is refused, because ``[80, 8080]`` opened every port between them.
    To upgrade, write ``"80,8080"`` for the two ports or ``"80-8080"`` for the range.
