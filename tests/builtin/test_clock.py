from datetime import UTC, datetime

import pytest

from agent_cli.builtin.clock import find_zone, get_current_time
from agent_cli.core.errors import ToolError


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        *[("Asia/Tokyo", 9), (" tokyo", 9), ("ＪＳＴ", 9), ("UTC+5:30", 5.5), ("GMT-3", -3)],
        *[("utc", 0), ("New York", -4), ("EST", -4), ("東京", 9), ("London, UK", 1)],
    ],
)
def test_zones(name, hours):
    assert find_zone(name).utcoffset(datetime(2024, 7, 1)).total_seconds() == hours * 3600


def test_it_tells_the_present():
    before = datetime.now(UTC).replace(microsecond=0)
    now = get_current_time("Asia/Kolkata")
    told = datetime.fromisoformat(f"{now['date']}T{now['time']}{now['utc_offset']}")
    assert before <= told <= datetime.now(UTC)


def test_an_unknown_zone():
    with pytest.raises(ToolError, match="IANA"):
        get_current_time("Mars/Olympus")
