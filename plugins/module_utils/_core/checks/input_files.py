"""Checks on reading a file of the input: its bytes, its size, and its YAML or CSV syntax.

A subject is a path, or a place with its file, line and key. No message quotes the file, which may hold secrets.
"""

from __future__ import annotations

from ..findings import Check, CheckClass

# Any file

NOT_FOUND = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} does not exist.",
    "Correct the path.",
)
IS_A_FOLDER = Check(
    "input.file",
    CheckClass.ERROR,
    "The path {subjects} is a folder, and not a file.",
    "Correct the path.",
)
INVALID_PATH = Check(
    "input.file",
    CheckClass.ERROR,
    "The path {subjects} is not valid.",
    "Correct the path.",
)
UNREADABLE = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} cannot be read: {error}.",
    "Check the file's path and permissions.",
)
ENCRYPTED = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} is encrypted, and no Vault secret of this run opens it.",
    "Pass its password, with --ask-vault-pass, --vault-password-file or --vault-id.",
)
NOT_TEXT = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} is not a text file in UTF-8, UTF-16 or Windows-1252.",
    "Save the file as YAML, or a node list as CSV, in UTF-8.",
)
WRONG_KIND = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} is not the kind of file that `{key}` takes.",
    "Correct the path.",
)
NO_DESCRIPTION = Check(
    "input.missing",
    CheckClass.ERROR,
    "No cluster description was given in {subjects}.",
    "Pass `-e day0_cluster=cluster.yml`, or set `day0_cluster` to a mapping.",
)

# Size limits

_CHECK_THE_FILE = "Check that this is the right file, or simplify it."
TOO_LARGE = Check(
    "input.limit",
    CheckClass.ERROR,
    "The file {subjects} is larger than {megabytes} MB.",
    _CHECK_THE_FILE,
)
TOO_DEEP = Check(
    "input.limit",
    CheckClass.ERROR,
    "The input {subjects} nests deeper than {limit} levels.",
    _CHECK_THE_FILE,
)
TOO_MANY_VALUES = Check(
    "input.limit",
    CheckClass.ERROR,
    "The input {subjects} holds over {limit:,} values, once its aliases are expanded.",
    _CHECK_THE_FILE,
)
TOO_MANY_NODES = Check(
    "input.limit",
    CheckClass.ERROR,
    "The file {subjects} lists over {limit:,} nodes.",
    _CHECK_THE_FILE,
)

# YAML

_CORRECT_THE_YAML = (
    "Check the indentation, brackets and quotes there. Indent with spaces, and put single quotes around a value "
    "that has `: ` or a backslash, or starts with a symbol."
)
YAML_SYNTAX = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The YAML at {subjects} cannot be read: {problem}.",
    _CORRECT_THE_YAML,
)
YAML_SYNTAX_IN_CONTEXT = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The YAML at {subjects} cannot be read: {problem} ({context}, from line {context_line}).",
    _CORRECT_THE_YAML,
)
YAML_WITH_JINJA = Check(
    "input.template",
    CheckClass.ERROR,
    "The YAML at {subjects} is an unrendered template, with Jinja on {lines:line|lines} {lines}.",
    "Render the template first, or write the values themselves.",
)
YAML_UNKNOWN_ALIAS = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The alias at {subjects} names no anchor.",
    "Put quotes around a value that starts with `*`.",
)
YAML_DUPLICATE_KEY = Check(
    "input.duplicate_key",
    CheckClass.ERROR,
    "The key at {subjects} is set twice.",
    "Keep one of the two.",
)
YAML_SEVERAL_DOCUMENTS = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The file {subjects} holds {count} YAML documents.",
    "Keep one document in each file.",
)
YAML_NO_MAPPING = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The file {subjects} holds no YAML mapping of keys to values.",
    "Check that this is the right file.",
)

# A node list in CSV

_CLOSE_THE_QUOTE = "Close the quote or remove it. In place of a ditto mark, write the value."
CSV_NO_HEADER = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The file {subjects} has no header with `name` and `role`.",
    "Start the file with `name,role,ip,mac`, and close any quote above that line.",
)
CSV_NO_NODES = Check(
    "input.missing",
    CheckClass.ERROR,
    "The file {subjects} has a header and no nodes.",
    "Add a row for each node.",
)
CSV_DUPLICATE_COLUMN = Check(
    "input.duplicate_key",
    CheckClass.ERROR,
    "Two columns of the header at {subjects} give `{key}`.",
    "Keep one of the two.",
)
_RENAME_THE_COLUMN = (
    "Name the column `{key}` if it is for the machine network. If no column is, add an empty column named `{key}`."
)
CSV_UNCLEAR_COLUMN = Check(
    "input.column",
    CheckClass.ERROR,
    "Column {column} of the header at {subjects} may hold each node's `{key}`, but has another heading.",
    _RENAME_THE_COLUMN,
)
CSV_UNCLEAR_HEADING = Check(
    "input.column",
    CheckClass.ERROR,
    "Column {column} of the header at {subjects} may hold each node's `{key}`, but has the heading `{heading}`.",
    _RENAME_THE_COLUMN,
)
CSV_UNCLOSED_QUOTE = Check(
    "input.syntax",
    CheckClass.ERROR,
    "A quote opens in the row at {subjects}, and is never closed.",
    _CLOSE_THE_QUOTE,
)
CSV_QUOTE_JOINS_ROWS = Check(
    "input.syntax",
    CheckClass.ERROR,
    "A quote opens in the row at {subjects} and closes on a later line, so the rows between become one cell.",
    _CLOSE_THE_QUOTE,
)
CSV_NODE_ABOVE_HEADER = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The row at {subjects} looks like a node, but it is above the header.",
    "Move the header above all nodes.",
)
CSV_TOO_MANY_CELLS = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The row at {subjects} has more cells than the header.",
    "Put quotes around a cell that holds the separator.",
)
CSV_ROW_IN_ONE_CELL = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The row at {subjects} looks like a node, but it is all in one cell.",
    "Use the header's separator, and no quotes around the whole row.",
)
CSV_UNCLEAR_COMMENT = Check(
    "input.syntax",
    CheckClass.ERROR,
    "The row at {subjects} starts with `#`, which may be part of its first cell or may comment the node out.",
    "To keep the node, remove the `#` or move that column. To leave the node out, put the `#` before its name.",
)
CSV_DITTO_MARK = Check(
    "input.value",
    CheckClass.ERROR,
    "The cell at {subjects} holds a ditto mark.",
    "Write the value itself.",
)
CSV_FORMULA_ERROR = Check(
    "input.value",
    CheckClass.ERROR,
    "The cell at {subjects} holds the spreadsheet error {error}.",
    "Correct the cell's formula.",
)
