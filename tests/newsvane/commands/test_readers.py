from tests.support.command import Command


def test_the_only_administrator_cannot_be_erased(store, settings, clock):
    store.readers.add("ada", clock(), admin=True)
    store.readers.add("bob", clock())
    refused = Command(settings.data_dir)("readers", "erase", "ada", "--yes", succeeds=False)
    assert "ada is the only administrator" in refused.stderr
    assert store.readers.named("ada").admin
