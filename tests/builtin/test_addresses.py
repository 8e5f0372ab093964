"""The rule alone: nothing here connects anywhere."""

import pytest

from agent_cli.builtin.web import is_listed, is_public

PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
192.0.0.192 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
)
def test_public(address):
    assert is_public(address)


def test_the_allow_list():
    assert is_listed("wiki", 80, [" Wiki "]) and is_listed("::1", 81, ["[::1]:81"])
    assert not is_listed("wiki", 80, ["wiki:81", "wiki.example", "iki"])
