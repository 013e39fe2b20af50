from agents.models import Session
from meetings.core.eligibility import TRIGGER
from meetings.models import Bot


def chat_session(bot: Bot) -> Session:
    """The room's conversation with the agent, apart from all of the bringer's own."""
    if bot.chat_session is None:
        meeting = bot.meeting
        session = Session.objects.create(
            agent=meeting.agent,
            member=meeting.bringer,
            trigger=TRIGGER,
            key=f"meeting:{meeting.service}:{bot.remote_id}",
        )
        bot.set(chat_session=session)
        return session
    return bot.chat_session
