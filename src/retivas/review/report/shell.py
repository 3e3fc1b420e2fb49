"""The page itself: its markup, its script and its styles. They hold nothing of any run."""

import html
import zlib
from pathlib import Path
from string import Template

_STATIC = Path(__file__).with_name("static")
_SCRIPTS = (
    *("dom", "rows", "measures", "triage", "wording", "address", "drawing", "extension", "viewer", "gestures"),
    *("histogram", "summary", "gallery", "values", "eye", "pair", "series", "visits", "study", "views", "keys"),
)
"""A page opened from disk may load no modules, so these are joined in this order."""


def shell_files(extra_html: str = "", methods: str = "") -> dict[str, str]:
    """The text of index.html, page.js and page.css, by name.

    `extra_html` ends the body, and loads an extension. `methods` is the paragraph for a reader that runs no script.
    """
    script, styles = "\n".join(_read(f"{name}.js") for name in _SCRIPTS), _read("page.css")
    page = Template(_read("page.html")).substitute(
        stamp=f"{zlib.crc32((script + styles).encode()):08x}",
        methods=html.escape(methods, quote=False),
        extra=extra_html,
    )
    return {"page.js": script, "page.css": styles, "index.html": page}


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
