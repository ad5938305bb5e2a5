"""Reads conversations from the files that other products export, without being told the format."""

from regulars.transcripts.entries import BadRecord, Entry
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.platforms import read_call
from regulars.transcripts.sources import read_bytes, read_paths

__all__ = ["BadRecord", "Entry", "ReadOptions", "read_bytes", "read_call", "read_paths"]
