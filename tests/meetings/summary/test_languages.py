"""Meetings that are not in English."""

from datetime import date

import pytest

from meetings.summary.excerpts import quoted_notes
from meetings.transcript.answers import quoted_answer
from meetings.transcript.record import Record
from tests.meetings.summary.test_checking import WEDNESDAY, check, said

FRIDAY = date(2027, 3, 5)


def test_notes_in_another_language_than_was_spoken_keep_their_words_and_dates():
    task = {"text": "Send the report.", "quote": "schicke den Bericht", "owner": "Jörg", "due": "by Friday"}
    notes = check(["Jörg: Ich schicke den Bericht bis Freitag."], overview="A report is due.", action_items=[task])
    assert notes.as_text().startswith("A report is due.\n\nAction items\n- Jörg: Send the report. · due Friday 5 March")


@pytest.mark.parametrize(
    ("spoken", "text", "quote"),
    [
        ("سنُطلقُ صفحةَ الفوترة بسعر ٥٠ ريالاً.", "إطلاق الصفحة للفوترة", "«سنطلق صفحة الفوترة بسعر 50 ريالا»"),
        ("価格 は １５００ 円 に します。", "価格は1500円", "Ana：「価格は1500円にします」"),
        ("Wir nehmen die große Straße.", "Die große Straße nehmen.", "„Wir nehmen die grosse Strasse“"),
    ],
)
def test_a_true_quote_is_found_in_any_spelling(spoken, text, quote):
    (point,) = check([f"Ana: {spoken}"], decisions=[{"text": text, "quote": quote}]).decisions
    assert point.evidence.quote == spoken


def test_a_few_characters_are_no_quote():
    assert not check(["田中: 資料を確認します。"], decisions=[{"text": "解雇します", "quote": "します"}]).decisions


@pytest.mark.parametrize(("claimed", "owner"), [("山田さん", "山田"), ("田中", "田中"), ("中田", None), ("佐藤", None)])
def test_an_owner_is_found_in_a_script_without_spaces(claimed, owner):
    task = {"text": "送付", "quote": "資料は山田さんが送ります", "owner": claimed}
    assert check(["田中: 資料は山田さんが送ります。"], action_items=[task]).action_items[0].owner == owner


@pytest.mark.parametrize(
    ("language", "spoken", "due", "day"),
    [
        ("de", "Ich schicke den Bericht bis Freitag nächster Woche.", "bis Freitag", None),
        ("de", "Ich schicke den Bericht bis zum 5. März.", "bis zum 5. März", FRIDAY),
        ("de", "Ich schicke den Bericht bis Freitag, den 12. März.", "bis Freitag", None),
        ("es", "Envío el informe pasado mañana.", "mañana", None),
        ("es", "Envío el informe el viernes por la mañana.", "mañana", None),
        ("es", "Envío el informe para el viernes.", "para el viernes", FRIDAY),
        ("ja", "来週の金曜日までに資料を送ります。", "金曜日までに", None),
        ("ja", "3月5日までに資料を送ります。", "3月5日までに", FRIDAY),
        ("zh", "我下星期五发送报告。", "星期五", None),
        ("zh", "我周五之前发送报告。", "周五之前", FRIDAY),
        ("ar", "سأرسل التقرير يوم الجمعة القادم.", "الجمعة", None),
        ("ar", "سأرسل التقرير يوم الجمعة.", "يوم الجمعة", FRIDAY),
        ("pl", "Wyślę raport w przyszły piątek.", "piątek", None),
    ],
)
def test_a_piece_of_a_deadline_is_not_taken_for_the_whole(language, spoken, due, day):
    claim = {"text": spoken, "quote": spoken, "due": due}
    assert check([f"Ana: {spoken}"], action_items=[claim], language=language).action_items[0].due_on == day


@pytest.mark.parametrize(
    ("spoken", "asked", "never_discussed"),
    [
        ("Das Budget liegt bei zehntausend.", "Was wurde über das Budget gesagt?", "Was ist mit das Büro?"),
        ("预算定为五万元。", "预算是多少？", "办公室是什么？"),
        ("予算は五万円にします。", "予算はいくらですか？", "採用はどうしますか？"),
        ("حددنا ميزانية المشروع.", "ما هي الميزانية؟", "ما هي الرواتب؟"),
    ],
)
def test_quoting_answers_by_the_words_that_matter(spoken, asked, never_discussed):
    lines = said([f"Ana: {spoken}", "Bo: Das ist gut."])
    assert spoken in quoted_answer(lines, asked, "why")
    assert quoted_answer(lines, never_discussed, "why").startswith("I didn't hear")


def test_quoting_does_not_pass_off_what_it_cannot_read_as_nothing_decided():
    lines = said(["Jörg: Wir haben beschlossen, die Seite im März zu starten."])
    assert "only in English" in quoted_notes(Record(lines, WEDNESDAY)).caveats[0]
    assert "only in English" in quoted_answer(lines, "what did we decide?", "why")
