"""Shows in the terminal how far a project's long work has come."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from annotate_server.cli.importing import report_lines
from annotate_server.labeling.items import uploads
from annotate_server.labeling.projects import status
from annotate_server.labeling.services import Services
from annotate_server.store.sql.projects import Project
from annotate_server.wording import counted


class ProjectProgress:
    def __init__(self, services: Services, project: Project, console: Console) -> None:
        self._services, self._project, self._console = services, project, console
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
        # Only `show` redraws it. A thread that did so could hold a lock when the supervisor forks.
        self._bars = Progress(*columns, console=console, auto_refresh=False, transient=True)
        self._tasks: dict[str, TaskID] = {}
        self._told: set[str] = set()
        self._earlier = {each.id for each in uploads.every(services, project) if each.state != "running"}

    def show(self) -> bool:
        """Returns whether there is more to come."""
        now = status.of(self._services, self._project)
        size, learning, steps = now.project.counts.items, now.learning, {}
        for each in uploads.every(self._services, self._project):
            if each.state == "running":
                steps["Reading the file"] = each.rows_read, each.rows
            elif each.id not in self._earlier:
                self._tell(f"{each.name}: {each.message}")
                for line in report_lines(uploads.describe(each)) if each.report else ():
                    self._tell(line)
        if learning.featurized < size:
            steps["Computing features"] = learning.featurized, size
        if learning.encoder.state == "encoding":
            steps["Encoding items"] = learning.encoder.encoded, size
        self._draw({} if not learning.busy else steps)
        for problem in filter(None, (learning.error, learning.encoder.message)):
            self._tell(problem)
        if not learning.busy:
            self._tell(
                f"{now.project.name} is ready: {counted(size, 'item')}, {now.project.counts.labeled:,} labeled."
            )
            self.close()
        return learning.busy

    def close(self) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def _draw(self, steps: dict[str, tuple[int, int | None]]) -> None:
        if not self._console.is_terminal:
            for step in steps:
                self._tell(f"{step}...")
            return
        for step in self._tasks.keys() - steps.keys():
            self._bars.remove_task(self._tasks.pop(step))
        for step, (done, total) in steps.items():
            if step not in self._tasks:
                self._tasks[step] = self._bars.add_task(step, total=total)
            self._bars.update(self._tasks[step], completed=done, total=total)
        self._bars.start()
        self._bars.refresh()

    def _tell(self, line: str) -> None:
        if line not in self._told:
            self._told.add(line)
            self._console.print(line)
