"""Writes every file that follows from the code. `make docs` runs this, and a unit test says when a file is out of date.

- modules.py writes plugins/modules, their doc fragments, their action groups, and the list of providers for hosts.
- roles.py writes the roles' argument specs, and the tables in their READMEs.
- reference_pages.py writes the tables in docs/, and the description's JSON schema.
- checks_page.py writes docs/checks.md.
"""

from __future__ import annotations

from . import checks_page, modules, reference_pages, roles


def files() -> dict[str, str]:
    """Return the text of each generated file, by its path in the checkout."""
    return {**modules.files(), **roles.files(), **reference_pages.files(), "docs/checks.md": checks_page.page()}
