import pytest

from arena.bots.missing_files import near_match

PATHS = ["Weights.txt", "data/w.txt", "src/book.bin", "caf\xe9.txt", "net.csv.txt", "\xa2\xa5_v2.txt"]


@pytest.mark.parametrize(
    ("wanted", "path", "difference"),
    [
        ("./weights.txt", "Weights.txt", "letter case"),
        ("data\\\\w.txt", "data/w.txt", "backslash"),
        ("cafe\u0301.txt", "caf\xe9.txt", "accents"),
        ("book.bin", "src/book.bin", "another folder"),
        ("C:\\Users\\me\\Book.bin", "src/book.bin", "another folder"),
        ("net.csv", "net.csv.txt", ".txt"),
        ("\u0432\u0435_v2.txt", "\xa2\xa5_v2.txt", "code page"),
    ],
)
def test_a_near_match_is_found_and_the_difference_named(wanted, path, difference):
    found = near_match([wanted], PATHS)
    assert found.path == path and difference in found.difference


def test_another_name_is_no_match():
    assert near_match(["weights2.txt", "w.csv"], PATHS) is None
