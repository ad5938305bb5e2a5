"""Two calls from one number, on LiveKit, typed rather than spoken: `python examples/livekit_call.py`."""

from collections.abc import Iterable
from typing import Any

import script
from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, Agent, AgentSession, llm
from livekit.rtc._proto.participant_pb2 import OwnedParticipant, ParticipantInfo

from regulars.integrations.livekit import attach, caller


class ScriptedLLM(llm.LLM):
    def __init__(self, replies: Iterable[str | llm.FunctionToolCall]) -> None:
        super().__init__()
        self.replies = iter(replies)
        self.prompts: list[str] = []

    def chat(self, *, chat_ctx: llm.ChatContext, **_: Any) -> llm.LLMStream:
        self.prompts.append(
            "\n".join(m.text_content or "" for m in chat_ctx.messages() if m.role == "system")
        )
        reply = next(self.replies)
        delta = (
            llm.ChoiceDelta(content=reply) if isinstance(reply, str) else llm.ChoiceDelta(tool_calls=[reply])
        )

        class Stream(llm.LLMStream):
            async def _run(self) -> None:
                self._event_ch.send_nowait(llm.ChatChunk(id="scripted", delta=delta))

        return Stream(self, chat_ctx=chat_ctx, tools=[], conn_options=DEFAULT_API_CONNECT_OPTIONS)


def offline_session(model: llm.LLM) -> AgentSession[None]:
    return AgentSession(llm=model, vad=None, turn_handling={"turn_detection": "manual"})


def participant(number: str, kind: str = "PARTICIPANT_KIND_SIP") -> rtc.RemoteParticipant:
    """What `await ctx.wait_for_participant()` gives in a worker."""
    info = ParticipantInfo(kind=kind, attributes={"sip.phoneNumber": number})
    return rtc.RemoteParticipant(OwnedParticipant(info=info))


async def main(storage: str) -> None:
    model = ScriptedLLM(script.REPLIES)
    for said, _ in script.TURNS:
        session = offline_session(model)
        memory = await attach(session, caller(participant("+14155550123")), script.CONFIG, storage)
        await session.start(Agent(instructions="Be brief."), record=False)
        await session.run(user_input=said)
        script.show(said, model.prompts[-1])
        await session.aclose()
        await memory.aclose()  # in a worker: ctx.add_shutdown_callback(memory.aclose)


if __name__ == "__main__":
    script.run(main)
