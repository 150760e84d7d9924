import pytest

from postcond.receipt.secrets import Secrets


@pytest.mark.parametrize("written", ["Tom&amp;Jerry's", "Tom&amp;Jerry&apos;s", "Tom&amp;Jerry&#39;s"])
def test_a_typed_secret_is_masked_as_xml_writes_it(written):
    assert Secrets([("p", "Tom&Jerry's")]).mask(f"<a>{written}</a>") == "<a>‹masked›</a>"


@pytest.mark.parametrize("element", ["<password>{}</password>", '<w:Password t="1"><![CDATA[{}]]></w:Password>'])
def test_an_element_that_is_named_as_a_secret(element):
    assert Secrets().mask("<user>ann</user>" + element.format("plum-tree")) == "<user>ann</user>" + element.format(
        "‹masked›"
    )


def test_a_form_that_is_sent_as_names_and_values():
    form, secrets = [{"name": "password", "value": "plum-tree"}, {"name": "city", "value": "Lisbon"}], Secrets()
    secrets.learn_from(form)
    assert [one["value"] for one in secrets.mask_data(form)] == ["‹masked›", "Lisbon"]
