from playground.i18n import N_
from playground.models.provider import Provider

PROVIDER = Provider(
    name="human",
    client="playground.models.human:HumanModel",
    label=N_("human (you are the model)"),
    is_person=True,
)
