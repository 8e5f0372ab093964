"""The date and time."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits

# People say EST for New York in July too, so these name places and not fixed offsets.
_ALIASES = {
    "Asia/Tokyo": "jst 日本 日本時間 東京 大阪 osaka",
    "Asia/Seoul": "kst 韓国 ソウル",
    "Asia/Shanghai": "china beijing 中国 北京 上海",
    "Asia/Kolkata": "india delhi new_delhi mumbai インド",
    "Europe/London": "uk イギリス ロンドン",
    "Europe/Paris": "cest パリ",
    "America/New_York": "est edt et ニューヨーク",
    "America/Los_Angeles": "pst pdt pt san_francisco ロサンゼルス",
}


@Traits(concurrent=True, read_only=True)
def get_current_time(timezone: str = "") -> dict[str, str]:
    """Get the current date and time.

    Args:
        timezone: IANA name. Omit for local time.
    """
    now = datetime.now(UTC).astimezone(find_zone(timezone))
    return {
        "date": f"{now:%Y-%m-%d}",
        "time": f"{now:%H:%M:%S}",
        "weekday": f"{now:%A}",
        "timezone": str(now.tzinfo),
        "utc_offset": now.isoformat(timespec="seconds")[19:],
    }


def find_zone(name: str) -> tzinfo | None:
    """By IANA name, city or offset, in any letter case. None is the local zone."""
    import zoneinfo

    wanted = "_".join(unicodedata.normalize("NFKC", name).lower().split())
    if wanted in ("", "local", "local_time"):
        return None
    offset = re.fullmatch(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", wanted)
    if offset:
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    keys = sorted(zoneinfo.available_timezones())
    zones = {key.rpartition("/")[2].lower(): key for key in reversed(keys)}
    zones |= {key.lower(): key for key in keys}
    zones |= {alias: key for key, aliases in _ALIASES.items() for alias in aliases.split()}
    key = zones.get(wanted) or zones.get(wanted.rpartition("/")[2].partition(",")[0])
    if key is None:
        raise ToolError(f'There is no time zone "{name}". Give an IANA name, as Area/City.')
    return zoneinfo.ZoneInfo(key)
