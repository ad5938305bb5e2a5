"""Extraction by any OpenAI-compatible model: one schema-constrained call for each conversation."""

from regulars.extraction.llm.extractor import LLMExtractor

__all__ = ["LLMExtractor"]
