---
# CHANGELOG.md is made from changelog.yaml, by `antsibull-changelog generate`.
title: day0.network
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
changelog_sort: version
keep_fragments: false
notesdir: fragments
output:
  - file: CHANGELOG.md
    format: md
prelude_section_name: release_summary
prelude_section_title: Release Summary
use_fqcn: true
