"""The tools that come with the package: ordinary functions, named in tools.toml."""
