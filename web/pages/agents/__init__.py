from django.urls import path

from web.pages.agents import chat, editing, parting, triggers

urlpatterns = [
    path("agents", editing.agents, name="agents"),
    path("agents/+new", editing.new_agent, name="new_agent"),
    path("agents/<slug:slug>", editing.agent_home, name="agent"),
    path("agents/<slug:slug>/settings", editing.agent_settings, name="agent_settings"),
    path("agents/<slug:slug>/settings/secret", editing.signing_secret, name="signing_secret"),
    path("agents/<slug:slug>/settings/owner", parting.owner, name="agent_owner"),
    path("agents/<slug:slug>/settings/delete", parting.delete, name="delete_agent"),
    path("agents/<slug:slug>/chat", chat.chat, name="chat"),
    path("agents/<slug:slug>/chat/<uuid:session_id>", chat.chat, name="chat"),
    path("agents/<slug:slug>/triggers", triggers.triggers, name="triggers"),
    path("agents/<slug:slug>/triggers/<slug:kind>", triggers.trigger, name="trigger"),
    path("agents/<slug:slug>/triggers/<slug:kind>/remove", triggers.remove, name="remove_trigger"),
]
