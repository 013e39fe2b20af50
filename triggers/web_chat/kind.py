from agents.messages import pass_on
from agents.models import Message, Session
from agents.triggers import TriggerKind
from willow.outbox.transactions import atomic


class WebTrigger(TriggerKind):
    name = "web"
    label = "browser chat"
    description = "Members chat with the agent in Willow itself."
    addable = False
    shows_status = True
    delivery_queue = "default"

    def is_private(self, session: Session) -> bool:
        return True

    def deliver(self, message: Message) -> None:
        """Pages read their messages from Willow. News of a meeting that was booked on a form also goes to the inbox."""
        is_news = message.subject and message.kind != "status" and not message.turn_id
        if is_news and message.session.place.get("inbox") and not message.receipt:
            with atomic():
                if Message.objects.filter(pk=message.pk).update(receipt={"inbox": True}):  # unless erased meanwhile
                    pass_on(message, message.member)
