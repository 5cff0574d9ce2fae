"""The Molecule scenarios `yours` and `live`, which take the description in DAY0_CLUSTER. See docs/molecule.md."""
