"""The numbers that Word puts before clauses and list items. They are in no paragraph's text."""

import re
from collections import defaultdict
from typing import Any

from agent_cli.documents.readers.office import attribute

_KANJI = "〇一二三四五六七八九"
_AIUEO = (
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
)
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテ"
_SERIES = {
    "aiueo": _AIUEO,
    "iroha": _IROHA,
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Numbering:
    """Ask for each numbered paragraph's label once, in the document's order."""

    def __init__(self, root: Any) -> None:
        self._lists = {attribute(each, "numId"): each for each in root.iterchildren("{*}num")}
        self._shapes = {
            attribute(each, "abstractNumId"): each for each in root.iterchildren("{*}abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._levels: dict[str, dict[int, Any]] = {}
        self._restarts: dict[str, dict[int, int]] = defaultdict(dict)

    def label(self, list_id: str, depth: int) -> str:
        if list_id == "0":
            return ""
        if list_id not in self._lists:
            return "-"
        # Lists of one shape count on from each other, unless one says where it starts.
        shape = attribute(self._lists[list_id].find("{*}abstractNumId"))
        levels, counts = self._levels_of(list_id, shape), self._counts[shape]
        if depth not in levels or _setting(levels[depth], "numFmt") == "bullet":
            return "-"

        def start(at: int) -> int:
            return int(_setting(levels.get(at), "start") or 0)

        following = counts[depth] + 1 if depth in counts else start(depth)
        counts[depth] = self._restarts[list_id].pop(depth, following)
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]
        in_digits = levels[depth].find("{*}isLgl") is not None

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            style = "" if in_digits else _setting(levels.get(at), "numFmt")
            return _spelt(counts.setdefault(at, start(at)), style)

        return re.sub(r"%([1-9])", number, _setting(levels[depth], "lvlText"))

    def _levels_of(self, list_id: str, shape_id: str) -> dict[int, Any]:
        if list_id not in self._levels:
            own, shape = self._lists[list_id], self._shapes.get(shape_id)
            if shape is not None and (style := _setting(shape, "numStyleLink")):
                linked = (s for s in self._shapes.values() if _setting(s, "styleLink") == style)
                shape = next(linked, None)
            found = [*(() if shape is None else shape.iter("{*}lvl")), *own.iter("{*}lvl")]
            self._levels[list_id] = {int(attribute(each, "ilvl")): each for each in found}
            for restart in own.iter("{*}startOverride"):
                depth = int(attribute(restart.getparent(), "ilvl"))
                self._restarts[list_id][depth] = int(attribute(restart))
        return self._levels[list_id]


def _setting(parent: Any, name: str) -> str:
    return "" if parent is None else attribute(parent.find(f"{{*}}{name}"))


def _spelt(number: int, style: str) -> str:
    series = _SERIES.get(style.removesuffix("FullWidth").removesuffix("Chinese"), "")
    if style == "none":
        return ""
    if not 0 < number < 1000:
        return str(number)
    if style.endswith("Letter"):
        text = chr(97 + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    elif style.startswith(("japaneseCounting", "chineseCounting")):
        places = zip(f"{number:03}", ("百", "十", ""), strict=True)
        text = "".join(f"{_KANJI[int(digit)]}{place}" for digit, place in places if digit != "0")
        text = re.sub("一(?=[百十])", "", text)
    elif style == "ideographDigital":
        text = "".join(_KANJI[int(digit)] for digit in str(number))
    else:
        text = series[number - 1 : number] or f"{number:0{2 if style == 'decimalZero' else 1}}"
    return text.upper() if style.startswith("upper") else text
