"""The methods of Playwright's protocol, by what they do to a page. One that is in no list may have done anything."""

INPUTS = frozenset(
    {"click", "dblclick", "tap", "check", "uncheck", "fill", "type", "press", "selectOption", "setInputFiles"}
    | {"dragAndDrop", "drop", "mouseClick", "mouseDown", "mouseUp", "touchscreenTap"}
    | {"keyboardDown", "keyboardUp", "keyboardPress", "keyboardType", "keyboardInsertText"}
)
"""Clicks and keys."""

SCRIPTS = frozenset(
    {"evaluateExpression", "evaluateExpressionHandle", "evalOnSelector", "evalOnSelectorAll", "waitForFunction"}
    | {"addInitScript", "addScriptTag", "dispatchEvent"}
)
CONTENTS = frozenset({"setContent", "addStyleTag"})

_AS_A_USER = INPUTS.union(
    ("hover", "mouseMove", "mouseWheel", "scrollIntoViewIfNeeded", "focus", "blur", "selectText", "accept", "dismiss"),
    ("goto", "goBack", "goForward", "reload", "newPage", "bringToFront", "close", "runBeforeUnload"),
    ("setViewportSize", "emulateMedia", "grantPermissions", "clearPermissions", "saveAs", "cancel"),
)
_READING = frozenset().union(
    ("content", "title", "innerHTML", "innerText", "textContent", "inputValue", "getAttribute", "boundingBox"),
    ("isChecked", "isDisabled", "isEnabled", "isEditable", "isHidden", "isVisible", "expect", "expectScreenshot"),
    ("querySelector", "querySelectorAll", "queryCount", "resolveSelector", "frameElement", "contentFrame"),
    ("ownerFrame", "getProperty", "getPropertyList", "jsonValue", "screenshot", "pdf", "webmcpTools"),
    ("ariaSnapshot", "ariaSnapshotJSON", "snapshotForAI", "accessibilitySnapshot"),
    ("waitForTimeout", "waitForSelector", "waitForElementState", "waitForEventInfo", "__waitInfo__"),
    ("cookies", "storageState", "webStorageItems", "webStorageGetItem", "credentialsGet"),
    ("consoleMessages", "pageErrors", "requests", "response", "body", "fetchResponseBody", "sizes", "httpVersion"),
    ("rawRequestHeaders", "rawResponseHeaders", "securityDetails", "serverAddr", "pathAfterFinished", "failure"),
)
_HOUSEKEEPING = frozenset().union(
    ("launch", "launchPersistentContext", "connectOverCDP", "newContext", "newRequest", "dispose"),
    ("setDefaultTimeoutNoReply", "setDefaultNavigationTimeoutNoReply", "setTestIdAttributeName", "createTempFiles"),
    ("updateSubscription", "clearConsoleMessages", "clearPageErrors", "requestGC", "disposeAPIResponse"),
    ("tracingStart", "tracingStartChunk", "tracingGroup", "tracingGroupEnd", "tracingStopChunk", "tracingStop"),
    ("startJSCoverage", "stopJSCoverage", "startCSSCoverage", "stopCSSCoverage", "startTracing", "stopTracing"),
    ("screencastStart", "screencastStop", "screencastShowActions", "screencastHideActions"),
    ("highlight", "hideHighlight"),
    # What is then done with a handler or a request is a call of its own. Not so with a CDP session, so none is here.
    ("registerLocatorHandler", "unregisterLocatorHandler", "resolveLocatorHandlerNoReply"),
    ("setNetworkInterceptionPatterns", "continue"),
)
HARMLESS = _AS_A_USER | _READING | _HOUSEKEEPING
