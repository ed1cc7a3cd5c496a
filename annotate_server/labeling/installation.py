"""Getting the data folder and the database ready. Every process that starts on its own calls this."""

from annotate_server.errors import InvalidInput
from annotate_server.labeling import deletion
from annotate_server.labeling.services import Services
from annotate_server.settings import Settings
from annotate_server.store import work
from annotate_server.store.migrations import migrate


def make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.data_dir / "run").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"The data folder {settings.data_dir} can't be used: {error.strerror}.") from None


def prepare(services: Services) -> None:
    make_data_dir(services.settings)
    migrate(services.database)
    # A restart often follows the mending of whatever made work fail.
    with services.database.write() as connection:
        work.revive(connection)
    deletion.finish(services)
