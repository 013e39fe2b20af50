"""Chatting with an agent in the browser."""

from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents.access import find_agent, require_use
from agents.models import Message, Role
from agents.sessions import hear, own_session
from triggers.web_chat.sessions import TRIGGER, chats
from web.conversation import Said, conversation
from web.forms import Form
from web.views import PageRequest, paged
from willow.outbox.transactions import atomic


def chat(request: PageRequest, slug: str, session_id: UUID | None = None) -> HttpResponse:
    member, form = request.user, Form(Said, request)
    agent = find_agent(member, slug)
    require_use(member, agent)
    session = own_session(agent, member, TRIGGER, session_id) if session_id else None
    if form.submitted:
        with form, atomic():
            text = form.cleaned().text
            session = session or own_session(agent, member, TRIGGER, None)
            hear(session, member, text)
            return redirect("chat", slug, session.pk)
    opening = Message.objects.filter(session=OuterRef("pk"), role=Role.USER).order_by("pk")
    earlier = chats(agent, member).annotate(opening=Subquery(opening.values(words=Left("text", 80))[:1]))
    context = {
        "agent": agent,
        "session": session,
        "form": form,
        "page": paged(request, earlier.order_by("-created_at")),
    }
    if session:
        context |= conversation(session, session.messages.all())
    return render(request, "web/agents/chat.html", context, status=form.status)
