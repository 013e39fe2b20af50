"""Why a bot is no longer in a call, in one sentence that says what happened and what to do."""

from enum import StrEnum, auto


class Ending(StrEnum):
    FINISHED = auto()
    TIME_LIMIT = auto()
    NOBODY_CAME = auto()
    REMOVED = auto()
    CRASHED = auto()
    UNKNOWN = auto()
    NOT_ADMITTED = auto()
    TURNED_AWAY = auto()
    RECORDING_REFUSED = auto()
    ENCRYPTED = auto()
    SIGN_IN = auto()
    REGISTRATION = auto()
    WRONG_PASSCODE = auto()
    BAD_LINK = auto()
    NOT_STARTED = auto()
    OVER = auto()
    CLOSED = auto()
    BOTS_BLOCKED = auto()
    UNSUPPORTED = auto()
    PROVIDER_SETUP = auto()
    NOT_LAUNCHED = auto()
    OUT_OF_CREDIT = auto()
    NO_CAPTIONS = auto()


# These can follow a recording, so what was heard must be looked for first. The rest mean it never got in.
MAY_HAVE_HEARD = {
    Ending.FINISHED,
    Ending.TIME_LIMIT,
    Ending.NOBODY_CAME,
    Ending.REMOVED,
    Ending.CRASHED,
    Ending.UNKNOWN,
    Ending.OUT_OF_CREDIT,
    Ending.NO_CAPTIONS,
}

NOTHING_HEARD = (
    "Nothing was heard in the call, so there is no summary; if people did speak, check the agent's language."
)

NEVER_RECORDED = (
    "The call ended before the agent was let in to record, so there is no summary; ask the host to admit it next time."
)

TRANSCRIPT_IS_LATE = "The provider's transcript is late. The summary will follow when it comes."

REVOKED = "The host withdrew permission to record."
NOT_TRANSCRIBED = "The provider could not transcribe the call ({code}), so there is no summary; tell Willow's operator."
NO_TRANSCRIPT = "The provider never delivered the transcript, so there is no summary; tell Willow's operator."

SENTENCES = {
    Ending.NOBODY_CAME: "Nobody else came to the call, so there is no summary; check the link and the time.",
    Ending.REMOVED: "The agent was removed before it heard anything; ask the host before sending it again.",
    Ending.CRASHED: "The bot failed at the provider before it heard anything; ask again to send a new one.",
    Ending.UNKNOWN: (
        "The provider ended the bot with a code that Willow does not know ({code}); "
        "ask again, and tell your admin if it repeats."
    ),
    Ending.NOT_ADMITTED: "Nobody admitted the agent from the waiting room; ask again when the host can let it in.",
    Ending.TURNED_AWAY: "The host turned the agent away from the waiting room; ask them to admit it, then ask again.",
    Ending.RECORDING_REFUSED: (
        "The Zoom host did not allow recording, so the agent left; ask the host to allow it, then ask again."
    ),
    Ending.ENCRYPTED: (
        "The call uses end-to-end encryption or blocks joining from the web, which keeps bots out; "
        "ask the host to turn that off."
    ),
    Ending.SIGN_IN: "The call admits only people who sign in with a company account; ask the host to allow guests.",
    Ending.REGISTRATION: "The call requires registration; register, then send the personal link that you get.",
    Ending.WRONG_PASSCODE: "The passcode was wrong or missing; send the full invitation link, which holds it.",
    Ending.BAD_LINK: "The link does not lead to a call, or has expired; copy it again from the invitation.",
    Ending.NOT_STARTED: "The call had not started; ask again once the host has opened it.",
    Ending.OVER: "The call was already over; check the time and the link.",
    Ending.CLOSED: "The call is locked or full; ask the host to make room, then ask again.",
    Ending.BOTS_BLOCKED: "The host's settings keep bots out of this call; ask the host or their admin to allow them.",
    Ending.UNSUPPORTED: "Bots cannot attend this kind of call; use an ordinary meeting instead.",
    Ending.PROVIDER_SETUP: "The provider's account is not set up for this call ({code}); tell Willow's operator.",
    Ending.NOT_LAUNCHED: "The provider did not start a bot in time; ask again.",
    Ending.OUT_OF_CREDIT: "The provider's account ran out of credit; ask Willow's operator to top it up.",
    Ending.NO_CAPTIONS: "The call's captions could not be turned on, so nothing was heard; ask the host to allow them.",
}


def explain(ending: str, code: str) -> str:
    """For a meeting in which nothing was heard."""
    return SENTENCES.get(Ending(ending or Ending.FINISHED), NOTHING_HEARD).format(code=code or "none given")
