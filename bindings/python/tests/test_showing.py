import dataclasses
import io
import re

import pandas as pd
import pytest

import kid

TEXTS = ["He received the book. She sold her car to a café.", "", "The storm destroyed three bridges on Sunday."]


def test_the_long_table_is_the_command_lines_csv(parser, command_line, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS), "utf-8")
    table = kid.to_pandas(parser.parse_many(TEXTS))
    csv = command_line(tmp_path / "texts.txt", "--format", "csv", read=io.StringIO)
    assert len(table) > 3
    pd.testing.assert_frame_equal(table, pd.read_csv(csv).astype(table.dtypes))


def test_the_wide_table_has_a_row_for_each_frame(parser):
    [sentence] = parser.parse("He received it.")

    def frame(*roles):
        elements = [kid.Element(name, True, 1.0, (0, 1), 0, 0, 2, text) for name, text in roles]
        return dataclasses.replace(sentence.frames[0], elements=elements)

    sentence.frames = [frame(("Theme", "a"), ("Time", "b"), ("Time", "c")), frame(), frame(("text", "d"))]
    table = kid.to_pandas([sentence], wide=True)
    assert list(table["text"]) == ["He received it."] * 3
    roles = table[["Theme", "Time", "text_element"]].fillna("")
    assert roles.to_numpy().tolist() == [["a", "b | c", ""], ["", "", ""], ["", "", "d"]]
    assert list(kid.to_pandas([sentence])["element"].isna()) == [False, False, False, True, False]


@pytest.mark.parametrize("wide", [False, True])
def test_an_empty_table_has_its_columns(parser, wide):
    table = parser.parse("").to_pandas(wide=wide)
    assert table.empty and {"id", "frame", "text"} <= set(table.columns)


def test_a_notebook_draws_what_the_command_line_does(parser, command_line):
    def figures(html):
        return re.findall(r'<p class="kid-text".*?</section>', re.sub("</?noscript>", "", html))

    text = "Zoë 😀 received <script>alert(1)</script>. She did not sell it, he said."
    document = parser.parse(text)
    wanted = figures(command_line("--text", text, "--format", "html", read=str))
    assert wanted and figures(document._repr_html_()) == wanted
    assert figures(document[0]._repr_html_()) == wanted[:1]
    assert "<script" not in document._repr_html_()


def test_a_long_document_is_drawn_in_part_and_says_so(parser):
    html = kid.Document(parser.parse("He left.") * 60)._repr_html_()
    assert html.count("<section") == 50 and "of 60 sentences" in html


def test_a_sentence_that_was_cut_cannot_be_drawn(parser):
    [sentence] = parser.parse("He received it.")
    for change in ({"text": "He"}, {"offsets": sentence.offsets[:1]}):
        with pytest.raises(ValueError, match="out of range"):
            dataclasses.replace(sentence, **change)._repr_html_()
