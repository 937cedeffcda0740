"""What the four steering commands share."""

from verifier.cli.common import current_project, say
from verifier.store.steering import steer
from verifier.views.wording.activity import steered


def order(agent: str, action: str, text: str = "") -> None:
    say(steered(steer(current_project(strict=False), agent, action, text).id, action))
