from xml.etree import ElementTree

from scripts.screenshot import CELL, MARGIN, to_svg


def test_wide_characters_take_two_cells_and_nothing_outside_is_named():
    svg = to_svg("\x1b[32m│\x1b[0m 東京 <ok>\n│ abcd end\n\n", "A & B")
    texts = ElementTree.fromstring(svg).findall("{*}text")
    left = {text.text: float(text.get("x")) for text in texts}
    assert list(left) == ["東", "京", "<ok>", "abcd", "end"]
    assert left["<ok>"] == left["end"] == MARGIN + 7 * CELL
    assert svg.count("//") == 1, "only the SVG namespace"
