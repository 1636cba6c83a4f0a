"""Uses the web console in Chromium or Firefox, as a person would."""

import shutil
from contextlib import suppress

from browser import FIREFOX_PREFERENCES, FLAGS
from node import ACCESS_KEY, ROOT, SECRET_KEY, wait_until
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, WebDriverException
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

DESK = (1240, 960)
PHONE = (390, 800)


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.accept_insecure_certs = True
    for flag in [*FLAGS, "--lang=en-US"]:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver")), options=options)


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.accept_insecure_certs = True
    options.add_argument("--headless")
    for name, value in (FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    driver = str(ROOT / "build/clients/bin/geckodriver")
    service = FirefoxService(driver, log_path=str(downloads.parent / "geckodriver.log"))
    return webdriver.Firefox(service=service, options=options)


class Console:
    def __init__(self, kind, downloads):
        self.is_chromium = kind == "chromium"
        self.downloads = downloads
        self.driver = (start_chromium if self.is_chromium else start_firefox)(downloads)
        self.driver.set_window_size(*DESK)

    def reset(self):
        """Leaves one empty tab, with no keys."""
        *others, last = self.driver.window_handles
        for handle in others:
            self.driver.switch_to.window(handle)
            self.driver.close()
        self.driver.switch_to.window(last)
        self.driver.switch_to.new_window("tab")
        fresh = self.driver.current_window_handle
        self.driver.switch_to.window(last)
        self.driver.close()
        self.driver.switch_to.window(fresh)
        self.driver.set_window_size(*DESK)

    def offer_keys(self, url, access_key, secret_key):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.type("access", access_key)
        self.type("secret", secret_key)
        self.click("Sign in")

    def sign_in(self, node, access_key=ACCESS_KEY, secret_key=SECRET_KEY, place=""):
        """`place` is what follows the # in the address."""
        self.offer_keys(f"http://{node.admin_address}/#{place}", access_key, secret_key)
        self.await_text("Sign out")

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
            is_meant = is_meant and element.get_attribute("aria-disabled") != "true"
            if is_meant and beside:
                cells = element.find_elements(By.XPATH, "ancestor::tr/td[1]")
                is_meant = any(cell.text == beside for cell in cells)
            return is_meant and (element.click() or True)

        self.act("a, button", click_if_meant, f"'{label}' can be clicked")

    def click_twice(self, element, seconds_apart):
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.click(element).pause(seconds_apart).click().perform()

    def type(self, name, text):
        selector = f":is(input, textarea)[name={name}]"
        self.act(selector, lambda field: field.send_keys(text) or True, name)

    def press(self, keys):
        """They go to whatever has the focus."""
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def choose_file(self, path):
        self.act("input[type=file]", lambda field: field.send_keys(str(path)) or True, "a picker")

    def shown_values(self):
        self.act("input[readonly]", bool, "values are shown")
        fields = self.driver.find_elements(By.CSS_SELECTOR, "input[readonly]")
        return [field.get_attribute("value") for field in fields]

    def text(self):
        return " ".join(self.driver.find_element(By.TAG_NAME, "body").text.split())

    def await_text(self, text, is_shown=True):
        def holds():
            # A redirect may replace the page while it is read.
            with suppress(WebDriverException):
                return (text in self.text()) == is_shown

        wait_until(holds, f"'{text}' is shown or gone", 30)

    def count(self, selector):
        return len(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def fits_a_phone(self):
        """Whether nothing reaches beyond the side of a phone's screen."""
        self.driver.set_window_size(*PHONE)
        page = "document.documentElement"
        return self.driver.execute_script(f"return {page}.scrollWidth <= {page}.clientWidth")

    def faults(self):
        """What its scripts and its policy have complained of since the last call. Firefox does
        not tell."""
        if not self.is_chromium:
            return []
        return [line for line in self.driver.get_log("browser") if line["source"] != "network"]
