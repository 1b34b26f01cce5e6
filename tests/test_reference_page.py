from docs import reference


def test_the_page_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `python -m docs.reference`."


def test_every_name_is_described():
    assert [line for line in reference.page().splitlines() if line.endswith(": ")] == []
