"""A client of /changes, which keeps its own copy of the articles."""


class Follower:
    def __init__(self, get, limit=100):
        self.articles, self.cursor, self.restarts = {}, "", 0
        self.seen = []
        self._get, self._limit = get, limit

    def read_page(self):
        """Applies one page, and returns the type and id of each of its changes."""
        page = self._get("/changes", cursor=self.cursor, limit=self._limit)
        if page["restarted"]:
            self.articles.clear()
            self.restarts += 1
        for change in page["items"]:
            if change["type"] == "article.removed":
                self.articles.pop(change["article"]["id"], None)
            else:
                self.articles[change["article"]["id"]] = change["article"]
        self.cursor = page["next_cursor"]
        changes = [(change["type"], change["article"]["id"]) for change in page["items"]]
        self.seen += changes
        return changes

    def catch_up(self):
        return [change for page in iter(self.read_page, []) for change in page]
