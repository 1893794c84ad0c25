"""Each benchmark runs us beside a peer. docs/performance.md has the commands and the figures."""
