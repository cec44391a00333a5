"""Checks the packs of bodies. They are precious, so a lost one can only be reported."""

from functools import partial

from newsvane.repair.census import Census
from shared.core.batches import batched, grouped
from shared.core.errors import DamagedError
from shared.runtime.jobs import Counts, Run
from shared.storage.content.packs import PackList, Packs, is_pack, list_writes, names_in

_PACKS_AT_ONCE = 16


def lost_bodies(run: Run, census: Census) -> set[str]:
    """The ids of the articles whose pack is missing or damaged."""
    store = run.store
    owners = grouped((found.pack, id_) for id_, found in census.articles.items() if found.pack)
    lost: set[str] = set()
    for names in batched(owners, _PACKS_AT_ONCE):
        checks = store.table.at_once(*(partial(_is_whole, store.packs, name) for name in names))
        for name, is_whole in zip(names, checks, strict=True):
            lost.update(() if is_whole else owners[name])
    return lost


def list_stray_packs(run: Run, census: Census) -> Counts:
    """Has adapt review the packs that neither a card nor a list names."""
    store = run.store
    known = {found.pack for found in census.articles.values()}
    for listed in PackList:
        known.update(*map(names_in, store.packs.entries(listed).values()))
    stray = set(filter(is_pack, store.blobs.names())) - known
    store.table.write_many(list_writes(PackList.REVIEW, stray, run.clock()))
    return Counts({"stray packs queued for review": len(stray)})


def _is_whole(packs: Packs, name: str) -> bool:
    try:
        packs.open(name)
    except DamagedError:
        return False
    return True
