from arena.support.tables import write_rows


def test_a_private_table_is_private_while_it_is_written(tmp_path):
    def rows():
        yield {"token": "secret"}
        modes.extend(path.stat().st_mode & 0o777 for path in tmp_path.iterdir())

    modes = []
    write_rows(rows(), tmp_path / "tokens.csv", mode=0o600)
    assert modes == [0o600] == [(tmp_path / "tokens.csv").stat().st_mode & 0o777]
