import subprocess
import sys

from functions.score.job import score
from shared.models.lists.sorts import Sort
from tests.support.samples import about, publish

SCRIPT = """
import pathlib, sys
from functions.api.http.calls import Site
from shared.core.settings import Settings
from shared.storage.store import open_embedded
from tests.support.gateway import Gateway

folder, now, token, title, *sorts = sys.argv[1:]
gateway = Gateway(Site(open_embedded(pathlib.Path(folder)), Settings(), lambda: int(now)))
for path in "/api/v1/articles", "/":
    for sort in sorts:
        response = gateway.request(token, "GET", path, sort=sort)
        assert response["statusCode"] == 200 and title in response["body"], response
        assert "numpy" not in sys.modules, (path, sort)
"""


def test_a_plain_list_loads_no_numpy_as_json_or_as_a_page(
    run, store, settings, clock, pytestconfig
):
    [article] = publish(store, [about("space", 1, clock(), votes=3)])
    score(run)
    _, token = store.readers.add("ada", clock())
    arguments = [settings.data_dir, str(clock()), token, article.title, *Sort]
    command = [sys.executable, "-c", SCRIPT, *arguments]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)
