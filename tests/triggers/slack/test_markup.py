import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.slack import typed
from triggers.slack import markup
from triggers.slack.layout import pack

BITS = ["<", ">", "&", "&lt;", "<!here>", "<@U1>", "@channel", "*", "**", "_", "`", "```", "|", "#", "[", "](", ")"]
texts = st.lists(st.sampled_from([*BITS, " ", "\n", "word", "語", "https://a.example/?a&b"]), max_size=60).map("".join)


@given(texts)
def test_no_text_can_ping_or_hide_a_link(text):
    for written in (markup.literal(text), markup.from_markdown(text)):
        assert not re.search(r"<|@channel(?![^\W_])", written)
        assert all(
            re.fullmatch(r"<https://[^|<>\s]+>", tag) for tag in re.findall("<[^>]*>?", markup.with_links(written))
        )


@given(texts)
def test_a_post_is_read_as_it_was_typed(text):
    assert markup.read(typed(text)) == text.strip()


@given(texts, st.integers(20, 80))
def test_splitting_loses_nothing_and_keeps_entities_whole(text, limit):
    written = markup.escape(text)
    pieces = list(markup.split(written, limit))
    assert re.sub(r"[\s`]", "", "".join(pieces)) == re.sub(r"[\s`]", "", written)
    assert all(0 < len(piece) <= limit and not re.search(r"&(?!(amp|lt|gt);)", piece) for piece in pieces)


@given(st.lists(st.integers(0, 5000), max_size=8), st.integers(0, 120))
def test_every_part_is_within_slacks_limits(lengths, short):
    parts = pack(["x" * length for length in lengths] + ["x"] * short)
    assert sum(part.text.count("x") for part in parts) == sum(lengths) + short
    assert all(0 < len(part.text) <= 4000 and len(part.sections) < 50 for part in parts)


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("## Plan\n- **ship** it\n* *soon*", "*Plan*\n• *ship* it\n• _soon_"),
        ("[the plan](https://a.example/p)", "the plan (https://a.example/p)"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "```\n| a | b |\n|---|---|\n| 1 | 2 |\n```"),
        ("`**kept**` 2 * 3 * 4", "`**kept**` 2 * 3 * 4"),
    ],
)
def test_a_models_markdown_becomes_slacks(markdown, mrkdwn):
    assert markup.from_markdown(markdown) == mrkdwn


def test_literal_text_shows_no_emoji_in_place_of_words():
    written = markup.literal("arn:aws:kms:key:x: at 10:30:45")
    assert written.replace(markup.JOINER, "") == "arn:aws:kms:key:x: at 10:30:45"
    assert re.findall(r":\w+:", written) == [":30:"]


def test_a_link_is_read_by_its_address_and_not_its_label():
    text = "<@UBOT>: join <https://a.example/?a=1&amp;b=2|https://b.example> with <@U2> in <#C1|sales>"
    assert markup.read(text, "UBOT", "Agent") == "join https://a.example/?a=1&b=2 with @U2 in #sales"


def test_a_link_leaves_the_sentences_punctuation_out():
    written = markup.with_links(markup.escape("See (https://a.example/?a=1&b=2), or <https://b.example>."))
    assert written == "See (<https://a.example/?a=1&amp;b=2>), or &lt;<https://b.example>&gt;."
