---
# The doc site takes the repository's address from galaxy.yml. The collection has no other site, chat room or list.
extra_links: []
