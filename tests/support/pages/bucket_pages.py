"""What the tests of the console's bucket pages share."""

from node import wait_until

# WebDriver's codes for the keys. Firefox does not take a line break for Enter.
ENTER = "\ue007"
ESCAPE = "\ue00c"
TAB = "\ue004"


def open_bucket(console, node, bucket, *keys, more=""):
    console.sign_in(node, *keys, place=f"page=bucket&bucket={bucket}{more}")


def open_tab(console, node, bucket, tab, keys=()):
    open_bucket(console, node, bucket, *keys, more=f"&tab={tab}")


def fill(console, **texts):
    """Replaces what the fields of these names hold."""
    for name, text in texts.items():
        console.act(f"[name={name}]", lambda field: field.clear() or True, name)
        console.type(name, text)


def tick(console, name):
    console.act(f"input[name={name}]", lambda box: box.click() or True, name)


def choose(console, name, value):
    def pick(option):
        return option.get_property("value") == value and (option.click() or True)

    console.act(f"select[name={name}] option", pick, f"{value} can be chosen")


def finish(console, verb):
    """Presses a dialog's button, and waits until all dialogs have closed."""
    console.click(verb)
    wait_until(lambda: console.count("dialog") == 0, f"'{verb}' closes the dialog", 30)
