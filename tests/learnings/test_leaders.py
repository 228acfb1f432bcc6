"""The aggregate's first few are right, though most of the rest are not kept."""

from selfevod.learnings.reflecting.leaders import Leaders


def among(count, ranks):
    leaders = Leaders(count)
    for rank in ranks:
        leaders.put(str(rank), (rank,))
    return leaders


def test_the_first_are_found_whenever_they_come():
    leaders = among(3, [*range(50, 150), *range(49, -1, -1)])
    assert leaders.first() == ["0", "1", "2"]
    assert not leaders.has_too_few


def test_it_is_right_or_says_that_it_has_too_few():
    leaders = among(3, range(100))
    gone = 0
    while not leaders.has_too_few:
        assert leaders.first() == [str(gone + at) for at in range(3)]
        leaders.put(str(gone), (1000 + gone,) if gone % 2 else None)
        gone += 1
    assert 3 < gone < 97


def test_fewer_than_are_asked_for_are_enough_if_that_is_all():
    leaders = among(3, [7])
    assert (leaders.first(), leaders.has_too_few) == (["7"], False)
