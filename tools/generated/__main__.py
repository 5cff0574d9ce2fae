"""Writes the generated files into the checkout."""

from lab.shell import CHECKOUT

from . import files

for path, text in files().items():
    (CHECKOUT / path).write_text(text)
