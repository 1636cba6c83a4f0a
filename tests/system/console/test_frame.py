"""Signing in and out, and what all pages of the console share."""

import signal

import pytest
from iam import operators_user
from node import ACCESS_KEY, SECRET_KEY

# They share one browser.
pytestmark = pytest.mark.xdist_group("console-frame")


def test_it_shows_nothing_without_keys(each_console, node):
    console, url = each_console, f"http://{node.admin_address}/"
    for keys, words in [
        ((ACCESS_KEY, "a wrong secret"), "The secret key is wrong"),
        (("unknown", SECRET_KEY), "This access key does not exist"),
        (("kéy", SECRET_KEY), "a character that no key has"),
    ]:
        console.offer_keys(url, *keys)
        console.await_text(words)
        assert "Buckets" not in console.text()
    console.sign_in(node, f" “{ACCESS_KEY}”", f"{SECRET_KEY}\u200b ")
    console.driver.refresh()
    console.await_text("Overview Buckets People root")


def test_a_user_gets_no_operators_pages_and_ends_with_its_key(console, node):
    user = operators_user(node)
    console.sign_in(node, *user.keys[:2], place="page=people")
    console.await_text(f"Talus Buckets My keys {user.name}")
    node.admin("user", "disable", user.name)
    console.driver.refresh()
    console.await_text("Your keys no longer work")


def test_signing_out_ends_every_tab(each_console, node):
    console = each_console
    console.sign_in(node)
    first = console.driver.current_window_handle
    console.driver.switch_to.new_window("tab")
    console.sign_in(node)
    console.click("Sign out")
    console.driver.switch_to.window(first)
    console.await_text("You signed out in another tab")
    assert console.driver.execute_script("return sessionStorage.length") == 0


def test_a_node_that_has_stopped_is_not_taken_for_healthy(console, used):
    console.sign_in(used.start())
    console.await_text("The store is serving")
    used.process.send_signal(signal.SIGSTOP)
    try:
        console.await_text("The node does not answer")
        assert "The store is serving" not in console.text()
    finally:
        used.process.send_signal(signal.SIGCONT)
    console.await_text("The store is serving")
