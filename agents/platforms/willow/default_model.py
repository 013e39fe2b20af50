"""The model that the operator connected in the browser. It stands in for WILLOW_MODEL where that is not set."""

from django.conf import settings

from agents.models import Agent
from agents.platforms.willow.config import Config
from willow.models import Setting
from willow.orgs import audit
from willow.orgs.actions import require_operator
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

SETTING = "default-model"


class OperatorsModel(Config):
    """Its address is the operator's own word, so it may be a private one."""


def connected() -> OperatorsModel | None:
    stored = None if settings.MODEL else Setting.objects.filter(name=SETTING).values_list("value", flat=True).first()
    return OperatorsModel.model_construct(**stored) if stored else None


def config_of(agent: Agent) -> Config:
    own = Config.model_construct(**agent.config)
    return own if own.model else connected() or own


def lacks_model(agent: Agent) -> bool:
    return agent.platform == "willow" and not (settings.MODEL or config_of(agent).model)


@atomic()
def connect(actor: Member, model: OperatorsModel) -> None:
    require_operator(actor)
    Setting(SETTING, model.model_dump(exclude_defaults=True)).save()
    audit.record(actor, "model.connected", actor.organization_id, model=model.model)


@atomic()
def disconnect(actor: Member) -> None:
    require_operator(actor)
    if Setting.objects.filter(name=SETTING).delete()[0]:
        audit.record(actor, "model.removed", actor.organization_id)
