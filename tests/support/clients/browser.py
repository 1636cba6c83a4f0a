"""Debian's Chromium and Firefox, which can reach nothing but loopback."""

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-features=MediaRouter",
    "--no-first-run",
    "--no-pings",
    # Its sandbox does not start as root or in most containers, and the only pages are ours.
    "--no-sandbox",
]

FIREFOX_PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "intl.accept_languages": "en-US",
}
