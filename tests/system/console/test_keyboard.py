"""An operator's weekly work in the console, without a pointer."""

import pytest
from bucket_pages import ENTER, ESCAPE, TAB
from node import ACCESS_KEY, SECRET_KEY, wait_until

pytestmark = pytest.mark.xdist_group("console-frame")
FOCUSED_WORDS = """
    const focused = document.activeElement;
    const isBusy = focused.ariaDisabled === 'true';
    return focused === document.body || isBusy ? '' : focused.name || focused.innerText;
"""


def focused(console):
    return console.driver.execute_script(FOCUSED_WORDS)


def use(console, words, keys=ENTER):
    """Tabs to the field of that name, or the control with those words, and types there."""

    def has_arrived():
        return focused(console) == words or console.press(TAB)

    wait_until(has_arrived, f"Tab reaches '{words}'", 30)
    console.press(keys)


def test_a_bucket_a_folder_and_a_user_are_made(console, new_node):
    node = new_node().start()
    console.driver.get(f"http://{node.admin_address}/")
    use(console, "access", ACCESS_KEY)
    use(console, "secret", SECRET_KEY + ENTER)
    use(console, "People")
    use(console, "New user")
    use(console, "name", "ann" + ENTER)
    use(console, "Done")

    use(console, "Buckets")
    use(console, "New bucket")
    use(console, "bucket", "notes" + ENTER)
    use(console, "notes")
    use(console, "New folder")
    use(console, "folder", "drafts" + ENTER)
    wait_until(lambda: node.wire.call("HEAD", "/notes/drafts/").status == 200, "it is made")
    assert "ann" in node.admin("user", "list").stdout

    use(console, "Buckets")
    use(console, "New bucket")
    use(console, "bucket", ESCAPE)
    wait_until(lambda: focused(console) == "New bucket", "the focus comes back")
