"""Two calls from one number, on Pipecat, typed rather than spoken: `python examples/pipecat_call.py`."""

from collections.abc import Iterable

import script
from loguru import logger
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.runner.types import CallData
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from regulars.integrations.pipecat import MemoryProcessor, caller, open_call


class ScriptedLLM(FrameProcessor):
    def __init__(self, replies: Iterable[str]) -> None:
        super().__init__()
        self.replies = iter(replies)
        self.prompts: list[str] = []

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        self.prompts.append(
            "\n".join(m["content"] for m in frame.context.messages if m["role"] == "developer")
        )
        await self.push_frame(frames.LLMFullResponseStartFrame())
        await self.push_frame(frames.LLMTextFrame(next(self.replies)))
        await self.push_frame(frames.LLMFullResponseEndFrame())


def offline_aggregators() -> LLMContextAggregatorPair:
    turns = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
    return LLMContextAggregatorPair(
        LLMContext([{"role": "developer", "content": "Be brief."}]), user_params=turns
    )


async def hold_call(
    aggregators: LLMContextAggregatorPair, middle: list[FrameProcessor], lines: list[str]
) -> None:
    """Send what a transport and a speech-to-text service would, each line once the last has been answered."""
    worker = PipelineWorker(
        Pipeline([aggregators.user(), *middle, aggregators.assistant()]), enable_rtvi=False
    )
    unsaid = iter(lines)

    async def speak(*_: object) -> None:
        if (line := next(unsaid, None)) is None:
            await worker.queue_frame(frames.EndFrame())
            return
        await worker.queue_frames(
            [
                frames.UserStartedSpeakingFrame(),
                frames.InterimTranscriptionFrame(line[:5], "caller", ""),
                frames.TranscriptionFrame(line, "caller", ""),
                frames.UserStoppedSpeakingFrame(),
            ]
        )

    worker.add_event_handler("on_pipeline_started", speak)
    aggregators.assistant().add_event_handler("on_assistant_turn_stopped", speak)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


async def main(storage: str) -> None:
    handshake = CallData(from_number="+14155550123", to_number="+14155550100")  # runner_args.call_data
    for said, reply in script.TURNS:
        aggregators, model = offline_aggregators(), ScriptedLLM([reply])
        async with open_call(caller(handshake, outbound=False), script.CONFIG, storage) as call:
            await hold_call(aggregators, [MemoryProcessor(call, aggregators), model], [said])
        script.show(said, model.prompts[-1])


if __name__ == "__main__":
    logger.disable("pipecat")
    script.run(main)
