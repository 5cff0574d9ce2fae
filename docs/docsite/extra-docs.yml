---
sections:
  - title: Guides
    toctree:
      - guide_choosing
