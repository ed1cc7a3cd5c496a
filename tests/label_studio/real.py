"""A real Label Studio on loopback, and the people who label in it."""

import contextlib
import os
import secrets
import shutil
import subprocess

import httpx
import psutil

from tests.label_studio.shapes import config, result
from tests.running import free_port, wait_for

EMAIL, PASSWORD, TOKEN = "admin@example.com", "test-password-1", "0123456789abcdef0123456789abcdef01234567"
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


def executable():
    return shutil.which(os.environ.get("LABEL_STUDIO") or "label-studio")


class Person(httpx.Client):
    def __init__(self, url, email, token):
        headers = {"Authorization": f"Token {token}"}
        super().__init__(base_url=f"{url}/api", headers=headers, timeout=180, trust_env=False, verify=False)
        self.email = email

    def ok(self, method, path, body=None, **query):
        reply = self.request(method, path, json=body, params=query)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:1000]}"
        return reply.json() if reply.content else None

    def project(self, items, label_config=None, **settings):
        """Returns the project's id, and its tasks' ids by the items'."""
        made = {
            "title": f"Studio {secrets.token_hex(4)}",
            "label_config": label_config or config(),
            **settings,
        }
        project = self.ok("POST", "/projects/", made)["id"]
        return project, self.add(project, items)

    def add(self, project, items):
        tasks = [{"data": {"id": item["id"], **item["data"]}} for item in items]
        ids = self.ok("POST", f"/projects/{project}/import", tasks, return_task_ids="true")["task_ids"]
        return dict(zip((item["id"] for item in items), ids, strict=True))

    def next_task(self, project):
        """As the button "Label All Tasks" asks."""
        return self.ok("POST", "/dm/actions", {}, id="next_task", project=project)

    def submit(self, task, *choices, **more):
        return self.ok("POST", f"/tasks/{task}/annotations/", {"result": result(*choices), **more})["id"]

    def labels(self, project):
        """By item id, from Label Studio's own export, which the link never reads."""
        return {
            task["data"].get("annotate_id") or task["data"]["id"]: "|".join(
                each["result"][0]["value"]["choices"]
            )
            for task in self.ok("GET", f"/projects/{project}/export", exportType="JSON")
            for each in task["annotations"]
            if each["result"] and not each["was_cancelled"]
        }


class LabelStudio:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.admin = Person(self.url, EMAIL, TOKEN)

    def start(self, private_addresses=True):
        guards = dict.fromkeys(
            ("SSRF_PROTECTION_ENABLED", "ML_BLOCK_LOCAL_IP"), str(not private_addresses).lower()
        )
        environment = {
            **os.environ,
            **QUIET,
            **guards,
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder / "data"),
        }
        command = [
            executable(),
            "start",
            "--no-browser",
            "--internal-host",
            "127.0.0.1",
            "--port",
            str(self.port),
        ]
        command += [
            "--username",
            EMAIL,
            "--password",
            PASSWORD,
            "--user-token",
            TOKEN,
            "--enable-legacy-api-token",
        ]
        with (self.folder / "studio.log").open("a") as log:
            self.process = psutil.Popen(
                command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_for(self._answers, 900)
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "studio.log").read_text()[-3000:]
        with contextlib.suppress(httpx.TransportError):
            return self.admin.get(f"{self.url}/health").is_success
        return False

    def stop(self):
        if self.process and self.process.poll() is None:
            family = [self.process, *self.process.children(recursive=True)]
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(family, timeout=20)

    def sign_up(self):
        email = f"person-{secrets.token_hex(3)}@example.com"
        with httpx.Client(base_url=self.url, timeout=180, trust_env=False, verify=False) as browser:
            browser.get("/user/signup/")
            form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            browser.post("/user/signup/", data=form)
            return Person(self.url, email, browser.get("/api/current-user/token").json()["token"])
