"""Real browsers under Selenium, started so that neither they nor Selenium call anybody."""

import os
import shutil

from selenium import webdriver

from postcond.live.launch import QUIET_FLAGS, find_browser

os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")

QUIET_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "browser.search.update": False,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # Whatever is left finds no host but this one.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on PATH; scripts/test-integrations selenium installs it"
    return found


def chrome_options(*flags, downloads=None, bidi=False):
    options = webdriver.ChromeOptions()
    options.binary_location = find_browser()
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    for flag in ("--headless", "--disable-gpu", "--window-size=1280,860", only_loopback, *QUIET_FLAGS, *flags):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    if downloads:
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    if bidi:
        options.enable_bidi = True
    return options


def firefox_options(downloads=None, bidi=True):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    for flag in ("--headless", "--width=1280", "--height=806"):
        options.add_argument(flag)
    folder = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)} if downloads else {}
    for name, value in (QUIET_PREFERENCES | folder).items():
        options.set_preference(name, value)
    if bidi:
        options.enable_bidi = True
    return options


def start(options):
    """With the driver's path given, Selenium Manager never runs."""
    if isinstance(options, webdriver.FirefoxOptions):
        # Without the second, a release build ignores the preference that names its settings server.
        quiet = {"MOZ_CRASHREPORTER_DISABLE": "1", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
        return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=os.environ | quiet))
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
