"""Annotators who go on whatever happens, as the labeling page does, and remember what the server told them."""

import csv
import io
import json
import secrets
import threading

import httpx

from tests.running import texts, wait_for

RECOVERY_SECONDS = 20
HANG_SECONDS = 15


class Team:
    def __init__(self, server, size=3):
        self.admin, (items, self.truth) = server.admin, texts(4000)
        self.project = self.admin.project(items)
        self.admin.settle(self.project)
        self.acknowledged, self.refusals, self.wrongs = [], [], []
        self._over = threading.Event()
        self._threads = [threading.Thread(target=self._work, args=[self.admin.user()]) for _ in range(size)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        for thread in self._threads:
            thread.join()

    def _work(self, client):
        while batch := self._until_answered(client, "batches", size=2):
            labels = [
                {"item": item["id"], "label": self.truth[item["id"]], "key": secrets.token_hex(8)}
                for item in batch["items"]
            ]
            if self._until_answered(client, "labels", labels=labels):
                self.acknowledged += [(client.name, each["item"]) for each in labels]

    def _until_answered(self, client, route, **body):
        while not self._over.wait(0.15):
            try:
                reply = client.post(f"{self.project}/{route}", json=body, timeout=HANG_SECONDS)
            except httpx.TimeoutException:
                self.wrongs.append(f"{route} hung")
                continue
            except httpx.TransportError:
                continue
            if reply.is_success:
                return reply.json()
            (self.refusals if reply.status_code == 503 else self.wrongs).append(reply.text)
        return None

    def wait_until_refused(self, cause, meanwhile=lambda: None):
        wait_for(lambda: meanwhile() or any(cause in each for each in self.refusals))
        self.refusals.clear()

    def wait_until_work_resumes(self):
        """Until more labels are taken, and a model that learned from them has ranked the queue."""
        before = len({item for _, item in self.acknowledged}) + 2 * len(self._threads)

        def has_learned():
            try:
                reply = self.admin.get(self.project)
            except httpx.TransportError:
                return False
            return reply.is_success and reply.json()["learning"]["labels_used"] > before

        wait_for(has_learned, RECOVERY_SECONDS, pause=0.2)
        assert self.wrongs == []

    def check_the_record(self):
        """Each acknowledged label is in the history once, and the counters and the model agree with it."""
        state = self.admin.settle(self.project)
        export = self.admin.get(f"{self.project}/export?format=csv&history=true").raise_for_status()
        rows = list(csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"))))
        stored = [(entry["user"], row["id"]) for row in rows for entry in json.loads(row["history"] or "[]")]
        assert len(stored) == len(set(stored))
        assert set(self.acknowledged) <= set(stored)
        labeled = {row["id"]: row["label"] for row in rows if row["label"]}
        assert labeled == {item: self.truth[item] for _, item in stored}
        assert state["counts"]["labeled"] == state["learning"]["labels_used"] == len(labeled)
        assert state["learning"]["error"] is None
        assert sum(row["prediction"] == self.truth[row["id"]] for row in rows) > 0.95 * len(rows)
        assert self.wrongs == []
