"""Two chats with one customer, on LangGraph: `python examples/langgraph_chat.py`."""

from typing import Any

import script
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from regulars import Identity, Memory, Sidecar
from regulars.integrations.langgraph import MemoryMiddleware


class ScriptedModel(BaseChatModel):
    replies: list[Any]
    prompts: list[str] = []

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        self.prompts.append(messages[0].text)
        reply = self.replies.pop(0)
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])


async def main(storage: str) -> None:
    model = ScriptedModel(replies=script.REPLIES)
    agent = create_agent(model, system_prompt="Be brief.", middleware=[MemoryMiddleware()])

    async with Memory.open(script.CONFIG, storage) as memory:
        for said, _ in script.TURNS:
            chat = Sidecar(memory, Identity.chat("u-42", authenticated=True))
            await agent.ainvoke({"messages": [("user", said)]}, {"configurable": {"regulars": chat}})
            script.show(said, model.prompts[-1])
            await chat.end()
            await memory.drain()  # a real customer takes longer to come back than the extraction does


if __name__ == "__main__":
    script.run(main)
