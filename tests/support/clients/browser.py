"""Debian's Chromium, which can reach nothing but loopback."""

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
