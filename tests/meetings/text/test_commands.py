"""What counts as telling the agent to stop."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.text.commands import MAX_PAUSE, MIN_PAUSE, Command, read_command

SAID = {
    "leave": """leave | Could you please LEAVE the call now? | please leave, this is confidential
        | please leave this is confidential | This part is private. Leave. | would you mind leaving us, thanks 🙏
        | please stop the recording | stop transcribing | turn the recording off | don't record this call
        | I need you to drop off because legal is joining | stop taking notes | no recording please | "leave"
        | I don't consent, so please stop recording me | Bitte die Aufnahme stoppen | deja de grabar, por favor
        | Arrête l'enregistrement s'il te plaît | smetti di registrare | stop met opnemen | pare de gravar
        | 録音を止めてください | 请停止录音 | أوقف التسجيل من فضلك | Verlasse das Meeting
        | stop recording for legal reasons | stop recording at once | leave the meeting asap | you can go now | get lost
        | please leave the Teams meeting | Merci de ne pas enregistrer | legal is joining us today, please leave
        | 退出してください | 请离开会议 | stop recording indefinitely""",
    "opt out": """Opt-out. | I'd like to opt out | opt me out | opt out please, I never agreed to this | optout
        | we are opting out of the recording | please "opt out" | I don't consent, opt out
        | opt out! who invited this thing?""",
    "objection": """I am not OK with this | I'm not comfortable with this | We're uncomfortable with this.
        | I don't consent to being recorded | I do not consent. | I don’t want to be recorded
        | I'm not comfortable being recorded | I'm not ok with you recording this | I never agreed to be recorded
        | I'd rather not be recorded today | you shouldn't be here | this is confidential | I object | stop
        | delete the recording | could you please opt me out? | our client doesn't want this recorded
        | I didn't give you permission to record | Ich möchte nicht aufgezeichnet werden | No quiero que me graben
        | Je ne veux pas être enregistrée | Non voglio essere registrato | Ik geef geen toestemming
        | recording is not allowed here | I'd appreciate it if you stopped recording | no recordings please
        | nobody agreed to be recorded | would you mind not recording?
        | Não autorizo a gravação | 録音には同意しません | 我不同意录音 | لا أوافق على التسجيل""",
    "explain": """opt out? | how do I opt out? | can I opt out | what does opt out do? | how can we stop the recording?
        | opt out, what happens then? | action item: opt out | opt out and opt in, compare them""",
    None: """leave out pricing | can customers opt out? | why did they pause the launch | don't leave | don't opt out
        | What did Tom say about the consent form? | did Tom say stop recording? | when does Priya leave?
        | Should we stay, leave, or renegotiate? | what does "leave" mean in the contract | pause the launch
        | pause the store | pause admin | pause iron ore? | 暂停项目需要多少小时? | 暂停项目的原因分析
        | pause to 10% of traffic was whose idea?
        | pause the rollout for 10 to 15 minutes | pause the rollout until March | pause hiring till May
        | I don't agree with the pricing | I don't want to miss the recording, where is it? | is this confidential?
        | opt out of the newsletter | stop the rollout | who objects to the plan? | leave a note for Tom
        | I don't consent to the price increase | record that we ship on Friday | Wann verlassen wir das Büro?
        | what is the parental leave policy | 会议什么时候结束 | I object to the timeline
        | explain the difference between opt in and opt out | summarize what we said about opt-in and opt-out
        | what did HR say about sick pay and leave? | Did Priya say it is confidential? | Sal, can you take this
        | action item for Priya and Sai | when does the campaign start and stop? | don't stop recording
        | pause during checkout is a bug, right? | Pause till Q3 was the decision, wasn't it?
        | pause for the rest of the quarter, is that what we agreed? | pause during onboarding: who owns that?
        | why is this not recorded in the minutes? | summarize the discussion on play, pause and stop""",
}


@pytest.mark.parametrize(("text", "name"), [(each.strip(), name) for name in SAID for each in SAID[name].split("|")])
def test_a_command_is_a_whole_clause(text, name):
    assert getattr(read_command(text), "name", None) == name


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        *((vague, 5) for vague in ("pause", "pause for a sec", "pause for a moment", "stop recording for a bit")),
        ("pause for a while", 5),
        ("pause for 10 minutes while we discuss salaries", 10),
        ("pause for 10 minutes, we have until 4", 10),
        ("pause for 10 minutes until Tom is back", 10),
        ("pause for 10 minutes, back at 3", 10),
        ("pause 10 while we discuss salaries", 10),
        ("pause for an hour", 60),
        ("pause recording for 10 min", 10),
        ("can you pause for twenty five minutes please?", 25),
        ("pause, 10 minutes", 10),
        ("pause 2", 2),
        ("pause for a minute", 1),
        ("pause for half an hour", 30),
        ("pause for half an hour, 2 of us need a break", 30),
        ("pause for 1 hour, 2 topics are private", 60),
        ("pause 30s", 1),
        ("stop recording for 5 minutes", 5),
        ("stop recording for 10-15 mins", 15),
        ("pause for 10–15 minutes", 15),
        ("pause for 10 to 15 minutes", 15),
        ("pause for 10 minutes or so", 10),
        ("pause for 10 more minutes", 10),
        ("pause for 2 minutes 30 seconds", 2.5),
        ("pause for a quarter of an hour", 15),
        ("pause for 5 minutes, we have 1 hour left", 5),
        ("pause for 90 seconds, I am in room 12", 1.5),
        ("Pause für 10 Minuten", 10),
        ("pause pendant une heure", 60),
        ("pause, back in 20 mintues", 20),
        ("pause, the invoice is due", 5),
        ("pause, HR topic", 5),
        ("暂停10分钟", 10),
        ("10分間一時停止してください", 10),
    ],
)
def test_a_pause_is_as_long_as_was_meant(text, minutes):
    assert read_command(text) == Command("pause", timedelta(minutes=minutes))


UNTIMED = """pause until 3pm | pause until 3 | pause until 15:30 | pause till half past | pause until 10 minutes past
    | pause until we finish the salary topic | pause while we discuss salaries | pause while we do item 3
    | pause the recording during the salary topic | pause for the rest of the call | pause for this part
    | stop recording for the next item | until Tom is back, please pause | pause, back at 3 | Pause bis 15 Uhr
    | pause, this is private, until I say so | pause for 9 hours | pause for 1 hour 30 | stop recording for 1h30
    | pause for 1 hour and 30 minutes | pause for 1 hour, 30 minutes | pause for 1 hour 30, this is private
    | pause for an hour and a half | pause jusqu'à 15h | pausa hasta las 3 | pause till 3?
    | could you pause during the salary topic, Ada? | pause recording till 3, is that possible?
    | pause till 3. Who has the agenda? | pause indefinitely | pause for the remainder of the call
    | pause for the next topic | pause for this section | pause for lunch | pause, I'll tell you when to resume
    | pause please, I'll say when | pause for several hours | pause for 2 and a half hours
    | stop recording for 1 and a half hours | pause, for one and a half hours | Pause für zwanzig Minuten
    | pausa por veinte minutos | pauze voor twintig minuten
    | pause for many minutes | pause, all day | Pause für 2 Stunden | Aufnahme stoppen für 2 Stunden
    | deja de grabar por dos horas | 暂停二十分钟 | 暂停2小时"""


@pytest.mark.parametrize("text", [each.strip() for each in UNTIMED.split("|")])
def test_a_pause_to_a_time_or_an_event_or_past_the_hour_has_no_length(text):
    assert read_command(text) == Command("pause", None)


@given(st.lists(st.text() | st.sampled_from(["pause", "for", "9", "a", "sec", "opt out", "?", ",", "please"])))
def test_no_text_gives_a_wild_pause_and_no_question_erases(words):
    if command := read_command(text := " ".join(words)):
        assert command.length is None or MIN_PAUSE <= command.length <= MAX_PAUSE
        assert not (command.name == "opt out" and text.endswith(" ?"))
