"""Flags, profiles, the environment and the config file, merged into one set of options."""

from agent_cli.config.file import config_path
from agent_cli.config.hosts import is_loopback, parse_host
from agent_cli.config.keys import secret_variables
from agent_cli.config.merge import Config, Flags, resolve
from agent_cli.config.option_rules import parse_option

__all__ = [
    "Config",
    "Flags",
    "config_path",
    "is_loopback",
    "parse_host",
    "parse_option",
    "resolve",
    "secret_variables",
]
