"""The Language Server Protocol, on pygls.

`connection` reads messages, and `server.Server` is the object that every feature is given. The rest is for
features to use: `locations` converts positions, `commands` parses a command's argument, `progress` reports
long work, `markup` writes Markdown, `diagnostics` converts findings and `publications` sends them.
"""
