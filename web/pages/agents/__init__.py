from django.urls import path

from web.pages.agents import chat, editing, triggers

urlpatterns = [
    path("agents", editing.agents, name="agents"),
    path("agents/+new", editing.new_agent, name="new_agent"),
    path("agents/<slug:slug>", editing.agent_home, name="agent"),
    path("agents/<slug:slug>/settings", editing.agent_settings, name="agent_settings"),
    path("agents/<slug:slug>/chat", chat.chat, name="chat"),
    path("agents/<slug:slug>/chat/<uuid:session_id>", chat.chat, name="chat"),
    path("agents/<slug:slug>/triggers", triggers.triggers, name="triggers"),
    path("agents/<slug:slug>/triggers/<slug:kind>", triggers.trigger, name="trigger"),
    path("agents/<slug:slug>/triggers/<slug:kind>/remove", triggers.remove, name="remove_trigger"),
]
