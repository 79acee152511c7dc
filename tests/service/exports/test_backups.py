import gzip
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import insert, select

from mallows_service.errors import ConflictError, InvalidError
from mallows_service.settings import Settings
from mallows_service.storage.migrate import open_database
from mallows_service.storage.tables import fit_chunks, fits, metadata
from tests.helpers.calls import get, pick, post, prefer, rank, rate
from tests.helpers.sample_files import load

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0" / "store.db.gz"


def every_row(database):
    with database.read() as connection:
        queries = (select(table).order_by(*table.primary_key) for table in metadata.sorted_tables)
        return [connection.execute(query).all() for query in queries]


def test_a_backup_is_private_repeatable_and_restores_every_table(
    client, database, command, postgres, tmp_path
):
    backup = tmp_path / "backup.db"
    backup.touch(mode=0o644)
    command("backup", backup)
    post(client, "/items", items=[{"item": "a", "tags": ["é"], "attributes": {"n": [1.5, None]}}])
    rate(client, "ann", {"a": 0.1})
    prefer(client, None, "ab", "ab", tie=True)
    rank(client, "bob", "ab", top=True)
    pick(client, "bob", "a", type="view")
    fit = client.post("/admin/fits").json()["id"]
    with database.write() as connection:
        connection.execute(
            insert(fit_chunks).values(fit_id=fit, position=0, data=bytes(range(256)))
        )
    command("backup", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir() if path.name != "store") == ["backup.db"]

    for url in f"sqlite:///{tmp_path}/new.db", postgres.create_database():
        assert "2 users" in command("restore", backup, MALLOWS_DATABASE_URL=url)
        with open_database(Settings(database_url=url)) as restored:
            assert every_row(restored) == every_row(database)
            assert load(restored, "user,item,type\nnew,new,new\n", kind="events").stored == 1
            with restored.write() as connection:
                row = connection.execute(select(*fits.c[1:])).one()._asdict()
                assert connection.scalar(insert(fits).values(row).returning(fits.c.id)) > fit


def test_a_copy_of_a_released_store_is_a_backup(command, request, tmp_path):
    (backup := tmp_path / "old.db").write_bytes(content := gzip.decompress(RELEASED.read_bytes()))
    command("restore", backup)
    assert backup.read_bytes() == content
    assert get(request.getfixturevalue("client"), "/recommend/u1")["source"] == "posterior"


@pytest.mark.sqlite_only
def test_nothing_good_is_overwritten(command, settings, request, tmp_path):
    (backup := tmp_path / "backup.db").write_text("the last backup, but not a database" * 9)
    with pytest.raises(InvalidError, match="no store here"):
        command("backup", backup)
    with pytest.raises(InvalidError, match="not written by"):
        command("restore", backup)
    load(request.getfixturevalue("database"), "user,item,rating\nann,a,1\n")
    with pytest.raises(InvalidError, match="the store's own"):
        command("backup", settings.data_dir / "mallows.db")
    command("backup", backup)
    with pytest.raises(ConflictError, match="empty"):
        command("restore", backup)


@pytest.mark.sqlite_only
def test_a_store_is_restored_with_the_writes_in_its_log(database, settings, command, tmp_path):
    load(database, "user,item,rating\nann,a,1\n")
    subprocess.run(["cp", "-r", settings.data_dir, tmp_path / "crashed"], check=True)
    restored = command(
        "restore", tmp_path / "crashed/mallows.db", MALLOWS_DATA_DIR=f"{tmp_path}/new"
    )
    assert "1 users" in restored
