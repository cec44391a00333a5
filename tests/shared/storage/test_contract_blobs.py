import pytest

from shared.core.errors import MissingBlobError, StorageLimitError


@pytest.fixture
def blobs(any_store):
    return any_store.blobs


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 8192], ids=["empty", "2 MB"])
def test_a_blob_comes_back_as_it_was_last_put(blobs, content):
    blobs.put("job/1-a.b", b"earlier")
    blobs.put("job/1-a.b", content)
    assert blobs.get("job/1-a.b") == content


def test_deleting_ignores_absent_names_and_spares_the_rest(blobs):
    for name in ("a/one", "a/two", "three"):
        blobs.put(name, b"x")
    blobs.delete(iter(["a/one", "three", "never/there"]))
    blobs.delete([])
    assert list(blobs.names()) == ["a/two"]
    with pytest.raises(MissingBlobError, match="a/one"):
        blobs.get("a/one")
    assert blobs.usage.requests == {
        "PutObject": 3,
        "DeleteObject": 3,
        "ListObjectsV2": 1,
        "GetObject": 1,
    }


def test_ranges_give_as_much_as_each_blob_has(blobs):
    for name in ("inside", "across", "beyond"):
        blobs.put(name, b"0123456789")
    ranges = {"inside": range(2, 5), "across": range(8, 20), "beyond": range(10, 12)}
    found = blobs.get_ranges(ranges | {"absent": range(1)})
    assert found == {"inside": b"234", "across": b"89", "beyond": b""}
    assert blobs.usage.requests["GetObject"] == 4


def test_a_new_store_has_no_blobs(blobs):
    assert list(blobs.names()) == []


def test_a_name_that_is_no_plain_path_is_refused(blobs):
    for name in ("", "/a", "../a", "a/../b", "a//b", "a/", ".a", "a b", "α", "a\n", "a" * 256):
        with pytest.raises(StorageLimitError):
            blobs.put(name, b"x")
        with pytest.raises(StorageLimitError):
            blobs.get(name)
        with pytest.raises(StorageLimitError):
            blobs.delete([name])
