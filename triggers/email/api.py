from ninja import Router

from triggers.email.policy import MailPolicy, policy_of, set_policy
from willow.api.auth import ApiRequest

router = Router(tags=["email"])


@router.get("/mail-policy", response=MailPolicy)
def get_mail_policy(request: ApiRequest) -> MailPolicy:
    return policy_of(request.auth)


@router.put("/mail-policy", response=MailPolicy)
def put_mail_policy(request: ApiRequest, body: MailPolicy) -> MailPolicy:
    set_policy(request.auth, body)
    return body
