"""TEMPORARY: the whole file. It is support/octavia.py now, and `doors` is `backends`."""

from support import octavia

listed, sql, settle, call = octavia.listed, octavia.sql, octavia.settle, octavia.call
named, delete, doors = octavia.named, octavia.delete, octavia.backends
