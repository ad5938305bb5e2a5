"""Turn state that loads and saves by itself and loses no update, and an application that routes turns."""

from regulars.state.activity import Activity
from regulars.state.application import AgentApplication
from regulars.state.buckets import Bucket, TurnState
from regulars.state.store import StateStore
from regulars.state.turn import Turn

__all__ = ["Activity", "AgentApplication", "Bucket", "StateStore", "Turn", "TurnState"]
