"""What a page must look like in Chromium: on a phone and a desktop, in the light theme and the dark."""

from itertools import product

WIDTHS = (390, 1100)
THEMES = ("light", "dark")
_LEAST_CONTRAST = 4.5  # WCAG 2.2, level AA

# For each piece of text that is shown: its colour, the colour behind it, and where it starts and ends.
_TEXTS = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const behind = element => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const described = (text, element, box) => (
    {text, colour: channels(getComputedStyle(element).color), behind: behind(element), left: box.left, right: box.right}
  );
  const found = [...document.querySelectorAll("input:not([type=hidden]), select")].map(
    field => described(field.name, field, field.getBoundingClientRect())
  );
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    range.selectNode(node);
    if (node.data.trim() && node.parentElement.checkVisibility())
      found.push(described(node.data.trim(), node.parentElement, range.getBoundingClientRect()));
  }
  return found;
}"""


def faults(page, pictures):
    """Return what cannot be read on the open page, at each width and in each theme. `pictures` starts their paths."""
    found = []
    for width, theme in product(WIDTHS, THEMES):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=theme)
        page.screenshot(path=f"{pictures}-{width}-{theme}.png", full_page=True)
        found += [f"{width} px, {theme}: {fault}" for fault in _faults(page, width, theme)]
    return found


def _faults(page, width, theme):
    if page.evaluate("document.documentElement.scrollWidth") > width:
        yield "the page scrolls sideways"
    for one in page.evaluate(_TEXTS):
        text, behind = _luminance(one["colour"]), _luminance(one["behind"])
        if (contrast := (max(text, behind) + 0.05) / (min(text, behind) + 0.05)) < _LEAST_CONTRAST:
            yield f"`{one['text']}` has a contrast of {contrast:.1f}"
        if (behind < 0.5) != (theme == "dark"):
            yield f"`{one['text']}` ignores the theme"
        if one["left"] < 0 or one["right"] > width:
            yield f"`{one['text']}` is off the screen"


def _luminance(colour):
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in (channel / 255 for channel in colour[:3])
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
