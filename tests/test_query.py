import random
from contextlib import suppress

import pytest

from compiler_core.query import Cancelled, CycleError, Database, Input, StalePart, cyclic_query, memo, query

text = Input(lambda name: "")


@query
def length(db, name):
    return len(text(db, name))


@query
def is_long(db, name):
    return length(db, name) > 3


@cyclic_query(lambda name: "cycle")
def followed(db, name):
    value = text(db, name)
    return followed(db, value[1:]) if value.startswith(">") else value


@pytest.fixture
def db():
    return Database()


@pytest.fixture
def computed(db):
    names = []
    db.on_compute = lambda name, key: names.append(name)
    return names


def test_an_equal_result_stops_the_recomputation(db, computed):
    text.set(db, "a", "four")
    assert is_long(db, "a")
    computed.clear()
    text.set(db, "a", "five")
    assert is_long(db, "a")
    assert computed == ["length"]


def test_a_changed_result_reaches_its_readers(db):
    assert not is_long(db, "a")
    text.set(db, "a", "longer")
    assert is_long(db, "a")


def test_another_input_recomputes_nothing(db, computed):
    is_long(db, "a")
    computed.clear()
    text.set(db, "b", "other")
    is_long(db, "a")
    assert computed == []


@pytest.mark.parametrize("order", ["abc", "bca", "cab"])
def test_a_cycle_gives_the_same_results_from_any_entry_and_heals(db, order):
    for name, value in {"a": ">b", "b": "end", "c": ">a"}.items():
        text.set(db, name, value)
    assert [followed(db, name) for name in order] == ["end"] * 3
    text.set(db, "b", ">a")
    assert [followed(db, name) for name in order] == ["cycle"] * 3
    text.set(db, "b", "again")
    assert [followed(db, name) for name in order] == ["again"] * 3


@cyclic_query(lambda name: "cycle")
def reached(db, name):
    return tuple(reached(db, letter) for letter in text(db, name))


def test_cycles_that_grow_overlap_and_end_give_the_results_of_a_fresh_database():
    chance = random.Random(0)
    for _ in range(300):
        db, calls = Database(), {}
        for _ in range(25):
            name, asked = chance.choices("abcdef", k=2)
            calls[name] = "".join(chance.sample("abcdef", chance.choice((0, 1, 1, 2))))
            fresh = Database()
            for database in db, fresh:
                for caller, callees in calls.items():
                    text.set(database, caller, callees)
            db.should_cancel = lambda: chance.random() < 0.3
            with suppress(Cancelled):
                reached(db, name)
            db.should_cancel = lambda: False
            assert reached(db, asked) == reached(fresh, asked), calls


def test_a_cycle_without_a_fallback_is_an_error(db):
    @query
    def endless(db, key):
        return endless(db, key)

    with pytest.raises(CycleError):
        endless(db, 1)


def test_cancelled_work_is_finished_later(db):
    is_long(db, "a")
    text.set(db, "a", "longer")
    answers = iter([False, True])
    db.should_cancel = lambda: next(answers)
    with pytest.raises(Cancelled):
        is_long(db, "a")
    db.should_cancel = lambda: False
    assert is_long(db, "a")


def test_forgetting_drops_only_what_is_unused(db, computed):
    is_long(db, "old")
    for turn in range(5):
        text.set(db, "new", "x" * turn)
        is_long(db, "new")
    db.forget_unused(2)
    computed.clear()
    is_long(db, "new")
    assert computed == []
    is_long(db, "old")
    assert computed == ["is_long", "length"]


@query
def words(db, name):
    return [db.kept(at, read, db, word) for at, word in enumerate(text(db, name).split())]


read_words = []


def read(db, word):
    read_words.append(word)
    return length(db, word)


def test_a_kept_part_that_reads_what_it_was_not_given_is_caught(db):
    @query
    def count(db, name):
        text(db, name)
        return db.kept(0, words_read)

    count(db, "list")
    read_words.append("unseen")
    text.set(db, "list", "edited")
    with pytest.raises(StalePart, match="words_read"):
        count(db, "list")


def words_read():
    return len(read_words)


def test_a_kept_part_runs_again_only_if_what_it_was_given_or_read_changes(db, monkeypatch):
    monkeypatch.setattr(Database, "verifies_parts", False)
    text.set(db, "list", "a b")
    assert words(db, "list") == [0, 0]
    read_words.clear()
    text.set(db, "list", "a c")
    assert words(db, "list") == [0, 0]
    text.set(db, "a", "four")
    assert words(db, "list") == [4, 0]
    assert read_words == ["c", "a"]


@query
def is_followed_long(db, name):
    return len(followed(db, name)) > 3


def test_a_result_that_stayed_in_date_still_sees_every_change_below_it(db):
    text.set(db, "a", ">b")
    text.set(db, "b", "long")
    for name, value, expected in [
        *[("other", str(number), True) for number in range(3)],
        ("b", ">c", False),
        ("c", "four", True),
        ("other", "", True),
        ("b", ">d", False),
        ("d", "one", False),
        ("d", "two", False),
        ("other", "x", False),
        ("d", "three", True),
    ]:
        text.set(db, name, value)
        assert is_followed_long(db, "a") == expected
        db.forget_unused(0)


def test_a_memo_lasts_until_a_database_forgets():
    listed = memo(lambda key: [key])
    first = listed(1)
    assert listed(1) is first
    Database().forget_unused(0)
    assert listed(1) is not first
