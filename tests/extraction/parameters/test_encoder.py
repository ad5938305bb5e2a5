import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest

from regulars.errors import ExtractorUnavailableError
from regulars.extraction.local import model_files
from regulars.extraction.local.encoder import Encoder


@pytest.fixture
def downloaded(encoder):
    return model_files.download()


@pytest.fixture
def offline(encoder, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


def test_one_request_is_near_itself_in_every_language(encoder):
    texts = [
        "I want a refund",
        "Je veux un remboursement",
        "Quiero un reembolso",
        "ขอเงินคืนค่ะ",
        "Is it raining?",
    ]
    first, *same, other = (encoded.vector for encoded in encoder.encode(texts))
    assert np.linalg.norm(first) == pytest.approx(1)
    assert min(first @ vector for vector in same) > 0.7 > 0.3 > first @ other


def test_a_text_reads_the_same_in_any_batch(encoder):
    [alone] = encoder.encode(["my parcel is late"])
    among, *_ = encoder.encode(["my parcel is late", "my parcel is very late", "hi", "my parcel is late"])
    assert alone.vector @ among.vector > 0.999
    assert alone.tokens.shape == among.tokens.shape


@pytest.mark.parametrize("text", ["", "  ", "Zoë  Ng, 42 </s>", "ลืมรหัสผ่านค่ะ", "🙂 ok", "word " * 700])
def test_tokens_cover_the_text_in_order(encoder, text):
    [encoded] = encoder.encode([text])
    assert len(encoded.tokens) == len(encoded.offsets)
    assert "".join(text[start:end] for start, end in encoded.offsets) == "".join(text.split())


@pytest.mark.usefixtures("offline")
def test_a_cached_model_needs_no_network():
    assert len(Encoder.load().encode(["hello"])) == 1


@pytest.mark.usefixtures("offline")
def test_with_no_model_and_no_network_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("REGULARS_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("REGULARS_MODEL_DIR", raising=False)
    with pytest.raises(ExtractorUnavailableError, match=r"could not be downloaded.*REGULARS_MODEL_DIR"):
        Encoder.load()


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ([], "has no model.safetensors"),
        (["model.safetensors", model_files.TOKENIZER], "damaged or belongs to another model"),
        (["model.bin", model_files.TOKENIZER], "is damaged"),
    ],
)
def test_a_wrong_folder_is_named(tmp_path, monkeypatch, names, problem):
    monkeypatch.setenv("REGULARS_CACHE_DIR", str(tmp_path / "cache"))
    for name in names:
        (tmp_path / name).write_bytes(b"not a model")
    with pytest.raises(ExtractorUnavailableError, match=problem) as raised:
        Encoder.load(str(tmp_path))
    assert str(tmp_path) in str(raised.value)


def test_processes_that_start_together_share_one_conversion_of_a_named_folder(downloaded, tmp_path):
    script = f"from {Encoder.__module__} import Encoder; print(Encoder.load().encode(['hi'])[0].vector[0])"
    environment = os.environ | {"REGULARS_CACHE_DIR": str(tmp_path), "REGULARS_MODEL_DIR": str(downloaded)}
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE)
        for _ in "ab"
    ]
    first, second = (float(process.communicate()[0]) for process in processes)
    assert first == second
    assert len([path for path in tmp_path.iterdir() if path.is_dir()]) == 1
