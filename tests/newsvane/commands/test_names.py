"""Names and links that the commands give."""

from newsvane.home import remember_address, site_address
from tests.support.command import Command


def test_links_lead_to_where_the_site_was_last_served(store, settings):
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    assert site_address(settings) == "http://127.0.0.1:8000"
    remember_address(settings, "http://127.0.0.1:8123")
    assert site_address(settings) == "http://127.0.0.1:8123"


def test_a_feed_and_its_category_are_renamed(tmp_path):
    newsvane = Command(tmp_path)
    url, listed = "https://example.org/feed", tmp_path / "list.opml"
    listed.write_text(f'<opml><outline text="Sprot"><outline xmlUrl="{url}"/></outline></opml>')
    newsvane("feeds", "import", str(listed))

    newsvane("feeds", "rename", url, "The Example")
    newsvane("categories", "rename", "sprot", "Sport")

    [feed] = newsvane.json("feeds", "list")
    assert (feed["title"], feed["category"]) == ("The Example", "Sport")
