"""Small invented phone screens, and an Appium server on loopback that replays them."""

import base64
import json
from xml.sax.saxutils import quoteattr

PNG = b"\x89PNG\r\n\x1a\n a picture"


def _tag(name, children, attributes):
    written = {key: str(value).lower() if isinstance(value, bool) else value for key, value in attributes.items()}
    pairs = "".join(f" {key}={quoteattr(str(value))}" for key, value in written.items() if value is not None)
    return f"<{name}{pairs}>{''.join(children)}</{name}>"


def ios(kind, *children, box=(0, 0, 390, 44), **attributes):
    place = dict(zip(("x", "y", "width", "height"), box, strict=True))
    return _tag(f"XCUIElementType{kind}", children, {"enabled": True, "visible": True, **place, **attributes})


def iphone(*children, app="com.example.notes"):
    inside = ios("Application", *children, box=(0, 0, 390, 844), name="Notes", label="Notes", bundleId=app)
    return f'<?xml version="1.0" encoding="UTF-8"?><AppiumAUT>{inside}</AppiumAUT>'


def words(text, top=0, left=0, **attributes):
    return ios("StaticText", box=(left, top, 150, 21), **{"name": text, "label": text, "value": text} | attributes)


def view(kind, *children, box=(0, 0, 1080, 150), **attributes):
    left, top, width, height = box
    usual = {"class": f"android.widget.{kind}", "package": "com.example.notes", "displayed": True}
    usual["bounds"] = f"[{left},{top}][{left + width},{top + height}]"
    return _tag(usual["class"], children, usual | {key.replace("_", "-"): one for key, one in attributes.items()})


def android(*children, window=(0, 0, 1080, 2000)):
    return _tag("hierarchy", [view("FrameLayout", *children, box=window)], {"width": 1080, "height": 2000})


def settings(wifi, *more, app="com.example.notes"):
    """A list that scrolls, with one switch that has no name."""
    switch = ios("Switch", box=(319, 106, 51, 31), name="wifi_toggle", value=int(wifi))
    row = ios("Cell", words("Wi-Fi", 112), switch, box=(0, 100, 390, 44))
    title = ios("NavigationBar", words("Settings", 50), name="SettingsRoot")
    return iphone(title, ios("Table", row, *more, box=(0, 0, 390, 844)), app=app)


def replay(site, screens):
    """Serve one session. Each read of the source takes the next screen, and the last one stays.

    A screen may be a function, which answers the request itself.
    """

    def answering(value):
        return lambda handler: handler.answer(json.dumps({"value": value}), 200, {"Content-Type": "application/json"})

    def source(handler):
        screen = screens.pop(0) if len(screens) > 1 else screens[0]
        (screen if callable(screen) else answering(screen))(handler)

    capabilities = {"platformName": "iOS", "automationName": "XCUITest"}
    site.route("POST /session", answering({"sessionId": "1", "capabilities": capabilities}))
    site.route("GET /session/1/source", source)
    site.route("GET /session/1/screenshot", answering(base64.b64encode(PNG).decode()))
    site.route("POST /session/1/execute/sync", answering({"bundleId": "com.example.asked", "pid": 7}))


def error(name, message, status=500):
    body = json.dumps({"value": {"error": name, "message": message, "stacktrace": ""}})
    return lambda handler: handler.answer(body, status, {"Content-Type": "application/json"})
