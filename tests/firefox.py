"""Debian's own Firefox, driven through Marionette, with the few calls of a Playwright page that the tests use."""

import base64
import json
import socket
from contextlib import contextmanager
from types import SimpleNamespace

from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "app.update.disabledForTesting": True,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
"""Marionette's own preferences switch off the rest of the background traffic."""
_KEYS = {
    **{f"Arrow{way.title()}": getattr(Keys, f"ARROW_{way}") for way in ("UP", "DOWN", "LEFT", "RIGHT")},
    **{"Tab": Keys.TAB, "Enter": Keys.RETURN, "Escape": Keys.ESCAPE, "PageDown": Keys.PAGE_DOWN},
}


@contextmanager
def firefox(path, folder, seconds):
    """A page in a fresh Firefox, whose profile is in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"workspace": str(folder), "gecko_log": str(folder / "firefox.log"), "startup_timeout": seconds}
    driver = Marionette(bin=path, app="fxdesktop", port=port, headless=True, prefs=_OFFLINE, **options)
    try:
        driver.start_session()
        yield Page(driver, seconds)
    finally:
        driver.instance.close(clean=True)
        driver.client.close()
        driver.session = driver.instance = None


class Page:
    def __init__(self, driver, seconds):
        self._driver, self._seconds = driver, seconds
        self.keyboard = SimpleNamespace(press=self._press)
        self.touchscreen = SimpleNamespace(tap=self._tap)

    def goto(self, address):
        self._driver.navigate(address)

    def go_back(self, **_):
        self._driver.go_back()

    def evaluate(self, expression):
        return self._driver.execute_script(f"return ({expression});", sandbox=None)

    def wait_for_function(self, function):
        wait = Wait(self._driver, timeout=self._seconds, interval=0.05)
        wait.until(lambda _: self.evaluate(f"Boolean(({function})())"), message=function)

    def wait_for_selector(self, selector):
        self.wait_for_function(f"() => document.querySelector({json.dumps(selector)})")

    def inner_text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")

    def screenshot(self):
        return self._driver.screenshot(format="binary", full=False)

    def pdf(self, **_):
        """On A4 paper."""
        paper = {"page": {"width": 21, "height": 29.7}}
        return base64.b64decode(self._driver._send_message("WebDriver:Print", paper, key="value"))

    def set_viewport_size(self, size):
        frame = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self._driver.set_window_rect(width=size["width"] + frame[0], height=size["height"] + frame[1])

    def _press(self, key):
        key = _KEYS.get(key, key)
        self._driver.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def _tap(self, x, y):
        finger = self._driver.actions.sequence("pointer", "finger", {"pointerType": "touch"})
        finger.pointer_move(round(x), round(y)).pointer_down().pointer_up().perform()
