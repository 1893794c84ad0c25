"""The files of a workspace, and the flags that each is read with.

It takes the disk, the editor's unsaved text and the settings, and answers three questions for later stages:
what is this file's text (`files`), what are its macros and include folders (`settings`), and which file holds
this module, procedure or include (`index`, `includes`).

The outside world reports changes through `workspace`. Everything else is a query, so a result is recomputed
only if something that it read has changed. `settings` merges the user's `options` with the `build_flags` of
other tools. A workspace may have tens of thousands of files, so the index parses none of them: `listing`
finds the files, and `quick_scan` picks names out of their bytes. `scans` keeps those, and the `words` of each
file, from one process to the next in the `store`. `limits` bounds the work of every stage.
"""
