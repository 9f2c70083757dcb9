import dataclasses
import pickle

import pytest

import kid
from kid import compat
from kid.compat import DetectFramesResult, FrameSemanticTransformer


@pytest.fixture(scope="module")
def transformer():
    return FrameSemanticTransformer("small", False, 16, 3, inference_loader=object(), logging_level=10)


def test_a_result_is_plain_data_in_the_originals_shape(transformer):
    result = dataclasses.asdict(transformer.detect_frames("He received the book."))
    assert list(result) == ["sentence", "trigger_locations", "frames"]
    elements = [{"name": "Recipient", "text": "He"}, {"name": "Theme", "text": "the book"}]
    assert result["frames"][0] == {"name": "Receiving", "trigger_location": 3, "frame_elements": elements}


def test_locations_and_texts_index_the_unchanged_input(transformer, parser):
    text = " Zoë 😀 left.\r\n\r\nShe  didn't sell her \ud83d old\ncar, and gave up."
    result = transformer.detect_frames(text)
    wanted = [(frame.name, frame.target.text) for sentence in parser.parse(text) for frame in sentence.frames]
    assert result.sentence == text and len(wanted) > 2
    assert result.trigger_locations == sorted(frame.trigger_location for frame in result.frames)
    for frame, (name, target) in zip(result.frames, wanted, strict=True):
        assert frame.name == name and text.startswith(target, frame.trigger_location)
        assert all(element.text in text for element in frame.frame_elements)


def test_each_string_has_its_own_result_in_order(transformer):
    texts = ["He left.", "", "He left.", "?", "She sold it."]
    results = transformer.detect_frames_bulk(iter(texts))
    assert results == [transformer.detect_frames(text) for text in texts]
    assert results[1] == DetectFramesResult("", [], []) and transformer.detect_frames_bulk([]) == []
    assert pickle.loads(pickle.dumps(transformer)).detect_frames_bulk(texts) == results


def test_a_role_with_several_phrases_keeps_its_likeliest_that_is_no_relative_pronoun(parser):
    tokens, tags = ["Today", "men", "who", "left", "early"], ["NN", "NNS", "WP", "VBD", "RB"]
    [sentence] = parser.parse({"tokens": tokens, "pos": tags, "targets": [{"tokens": [3]}]})
    roles = [("Time", 0.4, 0), ("Theme", 0.6, 1), ("Theme", 0.9, 2), ("Time", 0.8, 4)]
    sentence.frames[0].elements = [
        kid.Element(name, True, score, (at, at + 1), at, *sentence.offsets[at], tokens[at]) for name, score, at in roles
    ]
    [frame] = compat._result(sentence.text, [sentence]).frames
    assert [(each.name, each.text) for each in frame.frame_elements] == [("Theme", "men"), ("Time", "early")]


@pytest.mark.parametrize(("use_gpu", "device"), [(None, "auto"), (False, "cpu"), (True, "cuda"), (0, "cuda:0")])
def test_use_gpu_is_a_flag_or_an_index(use_gpu, device):
    assert FrameSemanticTransformer(use_gpu=use_gpu).device == device


def test_a_gpu_that_is_not_there_gives_a_warning_and_an_answer(caplog):
    assert FrameSemanticTransformer(use_gpu=999).detect_frames("He received it.").frames[0].name == "Receiving"
    assert "cuda:999 cannot be used" in caplog.text


def test_a_path_is_a_model_file(files):
    transformer = FrameSemanticTransformer(files.small_model, use_gpu=False)
    transformer.setup()
    assert transformer._parser.info == kid.Parser(files.small_model, device="cpu").info
    with pytest.raises(ValueError, match="T5 checkpoint"):
        FrameSemanticTransformer(files.bert).setup()
    with pytest.raises(FileNotFoundError, match="large"):
        FrameSemanticTransformer("large").detect_frames("Go.")


@pytest.mark.parametrize("sentences", ["Go.", ["Go.", None], [["Go"]]])
def test_what_is_not_many_strings_is_refused(transformer, sentences):
    with pytest.raises(TypeError, match="str"):
        transformer.detect_frames_bulk(sentences)


def test_the_example_in_the_docs_runs(examples, capsys):
    exec(examples("moving.md"), {})
    assert "Receiving 3" in capsys.readouterr().out
