"""What fetching needs of the Lambda that polls."""

from cfnlint.decode import cfn_yaml

from infra.deployment import TEMPLATE
from infra.package import PINS
from shared.net.fetching import MAX_BYTES
from shared.net.sites import MAX_AT_ONCE


def test_the_largest_downloads_fit_in_tmp_together():
    function = cfn_yaml.load(str(TEMPLATE))["Resources"]["PollFunction"]["Properties"]
    assert function["EphemeralStorage"]["Size"] * 2**20 > MAX_AT_ONCE * MAX_BYTES


def test_international_host_names_can_be_encoded():
    assert "idna==" in PINS.read_text()
