"""The language server's features, one a file.

A feature's `register(server)` adds its handlers, and `serve.py` lists the features. A handler converts the
request's positions, asks the analysis through `server.read` or `server.ask`, and converts the answer. Files
without a `register` are parts of a feature: `kernel_summary` of the hover, `line_maps` of the views,
`program_output` and `run_findings` of the run, and `quick_fixes` and `rewrites` of the code actions.
"""
