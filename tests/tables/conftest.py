import pytest

from unseen.tables import ReadOptions, Recording, read_table


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save text, with " / " between rows, and read it with a reader, or as a plain table."""
    monkeypatch.chdir(tmp_path)

    def read(text, reader=None, /, name="data.csv", **settings):
        (tmp_path / name).write_bytes(text.replace(" / ", "\n").encode() if isinstance(text, str) else text)
        extra = {key: settings.pop(key) for key in ("design", "keys") if key in settings}
        if design := extra.pop("design", None):
            extra["recording"] = Recording(removes=design == "removal", presence=design == "presence", named=True)
        options = ReadOptions(**settings)
        table = read_table(name, options)
        return reader(table, options, **extra) if reader else table

    return read
