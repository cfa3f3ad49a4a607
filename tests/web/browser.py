"""A headless browser, driven over the WebDriver protocol.

It is Chromium, unless LRUBLOOM_FIREFOX names a folder that has `firefox` and `geckodriver`."""

import base64
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
TAB, ENTER, RIGHT, HOME = "\ue004", "\ue007", "\ue014", "\ue011"
FIREFOX = os.environ.get("LRUBLOOM_FIREFOX")
PATIENCE = 120


def capabilities(downloads):
    if FIREFOX:
        return {"moz:firefoxOptions": {"args": ["-headless"], "prefs": {
            "browser.download.dir": str(downloads), "browser.download.folderList": 2}}}
    return {"goog:loggingPrefs": {"browser": "ALL"}, "goog:chromeOptions": {
        "prefs": {"download.default_directory": str(downloads),
                  "profile.default_content_setting_values.automatic_downloads": 1},
        "args": ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--disable-background-networking", "--window-size=1000,1200"]}}


class Browser:
    def __init__(self, downloads):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        self.driver = subprocess.Popen(
            [f"{FIREFOX}/geckodriver" if FIREFOX else "chromedriver", f"--port={port}"],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env=os.environ | ({"PATH": f"{FIREFOX}:{os.environ['PATH']}"} if FIREFOX else {}))
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.url = f"http://127.0.0.1:{port}/session"
        self.wait(lambda: is_listening(port))
        session = self.send("", capabilities={"alwaysMatch": capabilities(downloads)})
        self.url += f"/{session['sessionId']}"

    def close(self):
        try:
            self.send("", "DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()

    def send(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        try:
            request = urllib.request.Request(self.url + path, data, method=method,
                                             headers={"Content-Type": "application/json"})
            with self.opener.open(request) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, "the browser took too long"
            time.sleep(0.02)
        return value

    def evaluate(self, expression):
        """`$` is querySelector()."""
        return self.send("/execute/sync", args=[],
                         script=f"const $ = (s) => document.querySelector(s); return {expression}")

    def find(self, selector):
        return self.send("/element", using="css selector", value=selector)[ELEMENT]

    def text(self, selector):
        """As it is shown, so none if it is hidden."""
        return " ".join(self.send(f"/element/{self.find(selector)}/text", "GET").split())

    def click(self, selector):
        self.send(f"/element/{self.find(selector)}/click")

    def type(self, selector, text):
        self.send(f"/element/{self.find(selector)}/value", text=text)

    def replace(self, selector, text):
        self.send(f"/element/{self.find(selector)}/clear")
        self.type(selector, text)

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def place_of(self, selector):
        self.evaluate(f"$({selector!r}).scrollIntoView({{block: 'center'}})")
        return self.evaluate(f"$({selector!r}).getBoundingClientRect().toJSON()")

    def point_at(self, selector, share):
        """Moves the pointer to this share of the element's width."""
        box = self.place_of(selector)
        move = {"type": "pointerMove", "x": round(box["x"] + share * box["width"]),
                "y": round(box["y"] + box["height"] / 2)}
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def drop(self, selector, *paths):
        """As from a file manager. Firefox cannot be made to, and is given the files by choice."""
        if FIREFOX:
            self.evaluate("$('#chooser').hidden = false")
            return self.type("#chooser", "\n".join(map(str, paths)))
        box = self.place_of(selector)
        for kind in "dragEnter", "dragOver", "drop":
            self.devtools("Input.dispatchDragEvent", type=kind, x=box["x"] + 20, y=box["y"] + 20,
                          data={"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1})

    def photograph(self, path, width, scheme, height=None):
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800,
                      deviceScaleFactor=1, mobile=width < 500)
        clip = {"x": 0, "y": 0, "width": width, "scale": 1,
                "height": height or self.evaluate("document.documentElement.scrollHeight")}
        image = self.devtools("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
        path.write_bytes(base64.b64decode(image["data"]))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
