"""The project that `serve` makes from a file."""

import re
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any

from annotate_server.errors import Conflict, InvalidInput
from annotate_server.files.reading import ReadOptions, open_table
from annotate_server.labeling import imports, projects, status
from annotate_server.labeling.services import Services
from annotate_server.store.classes import folded
from annotate_server.store.projects import Project


@dataclass(frozen=True)
class FirstProject:
    file: Path
    name: str | None
    classes: list[str] | None
    options: dict[str, Any]
    guidelines: str = ""

    def open(self, services: Services) -> Project:
        """Make the project and start its import, or find them from an earlier run. A bad file makes nothing."""
        name = (
            self.name
            or re.sub(r"[^\w\-]+", "-", self.file.name.lstrip(".").partition(".")[0]).strip("-")[:80]
            or "project"
        )
        project = projects.named(services, name)
        with self.file.open("rb") as content:
            options = {**self.options, "sha256": file_digest(content, "sha256").hexdigest()}
        if project:
            self._check_classes(services, project)
            if any(
                each.options == options and each.state != "failed"
                for each in imports.every(services, project)
            ):
                return project
        else:
            project = projects.create(services, name, self._classes(), guidelines=self.guidelines)
        with self.file.open("rb") as content:
            imports.start(services, project, self.file.name, content, options)
        return project

    def _classes(self) -> list[str]:
        reading = {name: value for name, value in self.options.items() if name != "kinds"}
        with open_table(self.file, ReadOptions(**reading)) as table:
            labels = sorted(table.labels)
        if self.classes is None and len(labels) < 2:
            raise InvalidInput(f"Name the classes of {self.file.name}, as in --classes yes,no.")
        listed = {folded(name) for name in self.classes or labels}
        if unknown := [label for label in labels if folded(label) not in listed]:
            raise InvalidInput(
                f'{self.file.name} has the label "{unknown[0]}", which is not in --classes. '
                "Add it, or leave the file's labels out with --label-column ''."
            )
        return self.classes or labels

    def _check_classes(self, services: Services, project: Project) -> None:
        try:
            known = status.of(services, project).classes
            for name in self.classes or ():
                known.named(name)
        except InvalidInput as error:
            raise Conflict(
                f'The project "{project.name}" exists with other classes. {error} '
                "Leave out --classes to resume it, or make another with --project NAME."
            ) from None
