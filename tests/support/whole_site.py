import io
import zipfile

from arena.backups.backup import backup_chunks


def whole_site():
    """Every committed cell of every table, as one text."""
    archive = zipfile.ZipFile(io.BytesIO(b"".join(backup_chunks())))
    return "".join(archive.read(name).decode() for name in archive.namelist())
