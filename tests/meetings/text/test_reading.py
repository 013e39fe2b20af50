import json
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.text.chat import length, plain, split
from meetings.text.links import find_link
from meetings.text.mentions import read_chat
from tests.client import MEET, TEAMS, ZOOM


def cases(name):
    lines = (Path(__file__).parents[2] / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [pytest.param(case, id=case["why"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", cases("links.jsonl"))
def test_link_cases(case):
    link = find_link(case["text"])
    assert (link and link.service) == case["platform"]
    if "must_contain" in case:
        assert all(part in link.url for part in case["must_contain"])
    else:
        assert (link and link.url) == case["url"]


@pytest.mark.parametrize("case", cases("mentions.jsonl"))
def test_mention_cases(case):
    assert read_chat(case["agent_name"], case["platform"], case["text"]).question == case.get("question")


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "https://zoom.us/j/85288040723",
            ZOOM,
            "zoommtg://zoom.us/join?confno=85288040723",
            "app.zoom.us/wc/join/85288040723",
        ],
        [
            MEET,
            "MEET.google.com/ABC-DEFG-HIJ?hs=1",
            "_https://meet.google.com/abcdefghij_",
            "link:meet.google.com/abc-defg-hij",
        ],
        [
            "https://teams.microsoft.com/l/meetup-join/19%3ameeting_A%40thread.v2/0?context=%7b%7d",
            'https://teams.cloud.microsoft/l/meetup-join/19:meeting_A@thread.v2/0?context={"Tid":"1","Oid":"2"}',
            "https://teams.microsoft.com/v2/?meetingjoin=true#/l/meetup-join/19:meeting_A@thread.v2/0",
        ],
    ],
)
def test_one_room_however_its_link_is_spelt(spellings):
    assert len({find_link(spelling).room for spelling in spellings}) == 1


def test_the_hosts_sign_in_token_is_not_passed_on():
    assert find_link("https://zoom.us/s/85288040723?zak=TOKEN&pwd=x").url == "https://zoom.us/j/85288040723?pwd=x"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (f'<a href="{ZOOM.replace("=", "&#x3D;").replace("/", "&#x2F;")}">join</a>', ZOOM),
        (f"&quot;{ZOOM}&quot;&#160;today", ZOOM),
        (TEAMS.replace("https", "msteams"), TEAMS),
        (f"({ZOOM}).Then send notes", ZOOM),
        (f"{ZOOM},thanks", ZOOM),
        (f"{MEET}'s host is late", MEET),
    ],
)
def test_a_link_is_read_through_entities_the_apps_scheme_and_words_that_run_on(text, url):
    assert find_link(text).url == url


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ('Reacted to "@Max what did we..." with 👍', None),
        ('Replying to "@Max what did we..."\n\nI wondered too', None),
        ('Replying to "We ship on Friday"\n\n@Max is that "final"?', 'is that "final"?'),
    ],
)
def test_a_message_that_zoom_quotes_is_no_part_of_the_reply(text, question):
    assert read_chat("Max", "zoom", text).question == question


def test_apostrophes_accents_and_addresses_in_mentions():
    assert read_chat("O'Neil", "zoom", "@O’Neil why?").question == "why?"
    assert read_chat("Scout", "zoom", "write to josé@scout").question is None
    assert len(read_chat("Scout", "zoom", "@Scout x" + "\u0315\u0300" * 5000).question) == 31


WRAPPERS = [
    lambda url: f"https://eur01.safelinks.protection.outlook.com/?url={quote(url, safe='')}&data=1",
    lambda url: f"https://www.google.co.uk/url?q={quote(url, safe='')}&sa=D",
]


@given(
    st.sampled_from([MEET, ZOOM, TEAMS]),
    st.lists(st.sampled_from(WRAPPERS), max_size=3),
    st.sampled_from(["{}", "<{}>", "<{}|label>", "({}).", '"{}"', "[x]({})", "{},", "**{}**", "「{}」"]),
    st.text(st.characters(exclude_characters="/")),
)
def test_a_link_survives_any_wrapping_and_any_words_around_it(url, wrappers, frame, words):
    wrapped = url
    for wrap in wrappers:
        wrapped = wrap(wrapped)
    assert find_link(f"{words} {frame.format(wrapped)} {words}").url == url


@given(st.lists(st.sampled_from(["https://", "zoom.us", "evil.example", "/j/85288040723", *"@./\\?#:[]*", "%2f", " "])))
def test_a_link_that_is_found_is_on_the_services_own_host(pieces):
    if link := find_link("".join(pieces)):
        assert f".{urlsplit(link.url).hostname}".endswith(".zoom.us") and "@" not in urlsplit(link.url).netloc


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="@＠<&"), min_size=1, max_size=20),
    st.text(),
)
def test_any_name_can_be_mentioned_and_any_text_can_be_read(name, text):
    assert read_chat(name, "zoom", f"@{name} why?").question == "why?"
    if "@" not in text and "＠" not in text and "<" not in text and "&" not in text:
        assert read_chat(name, "microsoft_teams", text).question is None


@pytest.mark.parametrize(
    ("platform", "text", "question"),
    [
        ("zoom", "@Max Weber over to you", None),
        ("zoom", "@Max What is next?", "What is next?"),
        ("zoom", "@Max's notes were good", None),
        ("microsoft_teams", "<at>Max</at> <at>Weber</at> over to you", None),
        ("microsoft_teams", "<at>Max</at> <at>(Unverified)</at> hello", "hello"),
        ("microsoft_teams", "@Max is a <b true?", "is a <b true?"),
    ],
)
def test_a_person_whose_name_begins_with_the_agents_is_not_the_agent(platform, text, question):
    assert read_chat("Max", platform, text, ["Max Weber"]).question == question


@given(st.text(st.sampled_from("ab .\n😀。"), max_size=400), st.integers(10, 120))
def test_an_answer_is_split_within_the_limit_and_loses_nothing_unless_it_says_so(text, limit):
    parts = split(text, limit)
    assert len(parts) <= 3 and all(0 < length(part) <= limit for part in parts)
    whole, sent = "".join(text.split()), "".join("".join(parts).split())
    assert sent == whole or (sent.endswith("…") and whole.startswith(sent[:-1]))


def test_markdown_and_tags_become_plain_text():
    marked = "## Plan\n* **Ship** `v2` on [Friday](https://a.example) if 2*3*4 < 25 <a href=x>"
    assert plain(marked) == "Plan\n- Ship v2 on Friday (https://a.example) if 2*3*4 < 25 ‹a href=x>"
