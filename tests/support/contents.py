"""What a store holds that a copy of it must hold too."""

from newsvane.backup.checkpoint import jobs_with_heads

_PASSING = ("pending#sweep", "litter#", "rate#", "runs", "outages", "segment#")


def contents(store):
    """Its items, and the blobs that its heads name. Searches check the index."""
    items = {
        key: item for key, item in store.table.scan() if not key.partition.startswith(_PASSING)
    }
    heads = map(store.heads.read, jobs_with_heads(store))
    names = (name for head in heads for name in head.blobs.values())
    return items | {name: store.blobs.get(name) for name in names}
