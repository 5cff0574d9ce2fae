"""Real hosts and servers in network namespaces, for the tests and the demo. See docs/testing.md."""
