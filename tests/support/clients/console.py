"""Uses the web console in Chromium, as a person would."""

import shutil
from contextlib import suppress

from browser import FLAGS
from node import ACCESS_KEY, SECRET_KEY, wait_until
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By


class Console:
    def __init__(self, downloads):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*FLAGS, "--window-size=1240,960", "--lang=en-US"]:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.downloads = downloads
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )

    def sign_in(self, node, secret_key=SECRET_KEY):
        self.driver.get(f"http://{node.admin_address}/")
        self.type("access", ACCESS_KEY)
        self.type("secret", secret_key)
        self.click("Sign in")

    def act(self, selector, action, what):
        """On the first element that it is true for. A dialog hides the page behind it."""

        def attempt():
            with suppress(StaleElementReferenceException):
                dialogs = self.driver.find_elements(By.CSS_SELECTOR, "dialog[open]")
                scope = dialogs[-1] if dialogs else self.driver
                results = map(action, scope.find_elements(By.CSS_SELECTOR, selector))
                return next(filter(None, results), None)

        return wait_until(attempt, what, seconds=30)

    def click(self, label, beside=None):
        def click_if_meant(element):
            is_meant = element.text == label and element.is_enabled()
            if is_meant and beside:
                is_meant = element.find_element(By.XPATH, "ancestor::tr/td[1]").text == beside
            return is_meant and (element.click() or True)

        self.act("a, button", click_if_meant, f"'{label}' can be clicked")

    def type(self, name, text):
        self.act(f"input[name={name}]", lambda field: field.send_keys(text) or True, name)

    def choose_file(self, path):
        self.act("input[type=file]", lambda field: field.send_keys(str(path)) or True, "a picker")

    def shown_values(self):
        self.act("input[readonly]", bool, "values are shown")
        fields = self.driver.find_elements(By.CSS_SELECTOR, "input[readonly]")
        return [field.get_attribute("value") for field in fields]

    def text(self):
        return " ".join(self.driver.find_element(By.TAG_NAME, "body").text.split())

    def await_text(self, text, is_shown=True):
        wait_until(lambda: (text in self.text()) == is_shown, f"'{text}' is shown or gone", 30)

    def count(self, selector):
        return len(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def faults(self):
        """What its scripts and its policy have complained of since the last call."""
        return [line for line in self.driver.get_log("browser") if line["source"] != "network"]
