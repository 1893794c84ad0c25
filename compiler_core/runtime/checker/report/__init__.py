"""Words a run's events as diagnostics, in the parent process and with the static rules' codes.

`places` finds the source of sites and directives, `data` words the mistakes of mapping and `races` those of
parallel code. `fixes` proposes edits. `findings` gives each place one finding, for all its sites and ranks.
"""
