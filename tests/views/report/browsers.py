"""Headless Chromium and Firefox in a laptop's window, driven through Selenium."""

import os
import shutil
import time

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.tools import VENV, needs

WINDOW = (1366, 768)
PATIENCE = 60  # seconds, which only a failing test uses up


def find(*names):
    return next(filter(None, map(shutil.which, names)), None)


# Selenium is given each path, since it would otherwise download a browser or a driver.
CHROMIUM, CHROMEDRIVER = find("chromium", "chromium-browser"), find("chromedriver")
FIREFOX = find("firefox-esr", "firefox")
GECKODRIVER = find(VENV / "geckodriver" / "bin" / "geckodriver", "geckodriver")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage"""
    for flag in flags.split():
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # it does not start as root otherwise
    return webdriver.Chrome(options=options, service=webdriver.ChromeService(CHROMEDRIVER))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    return webdriver.Firefox(options=options, service=webdriver.FirefoxService(str(GECKODRIVER)))


BROWSERS = [
    pytest.param(chromium, marks=needs("Chromium and chromedriver", CHROMIUM and CHROMEDRIVER)),
    pytest.param(firefox, marks=needs("Firefox and geckodriver", FIREFOX and GECKODRIVER)),
]

# Is the middle of each edge on the screen, and neither scrolled away nor covered?
_IN_VIEW = """(one) => {
  const { left, right, top, bottom } = one.getBoundingClientRect();
  const hit = (y) => one.contains(document.elementFromPoint((left + right) / 2, y));
  return hit(top + 2) && hit(bottom - 2);
}"""


class Browser:
    """What a reviewer does and sees. The page follows a link a moment after the click."""

    def __init__(self, driver):
        self.driver = driver
        driver.set_window_size(*WINDOW)

    def load(self, page, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(page.as_uri() + fragment)

    def reload(self):
        self.driver.refresh()

    @property
    def fragment(self):
        return self.evaluate("location.hash")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector, function):
        return self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map({function})", selector
        )

    def texts(self, selector):
        """Of the elements that are not hidden."""
        found = self.each(selector, "(one) => one.checkVisibility() ? one.textContent : null")
        return [" ".join(text.split()) for text in found if text is not None]

    def in_view(self, selector):
        return self.each(selector, _IN_VIEW)

    def wait_for(self, selector, *expected):
        deadline = time.monotonic() + PATIENCE
        while self.texts(selector) != list(expected) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.texts(selector) == list(expected)

    def click(self, selector, text=""):
        """The first that holds the text."""
        place = [text in one for one in self.each(selector, "(one) => one.textContent")].index(True)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[place].click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def open(self, name):
        self.click("#scripts a", name)
        self.wait_for("#script h1", name)
