from benchmarks.chart import PAGE, chart


def test_the_chart_shows_the_table():
    assert (PAGE.parent / "images" / "speed.svg").read_text("utf-8") == chart(PAGE.read_text("utf-8"))
