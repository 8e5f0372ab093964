import sys

from agent_cli.cli.main import main

# `python -m` puts the working folder first, where a stray module would shadow our imports.
if not sys.flags.safe_path:
    del sys.path[0]

main()
