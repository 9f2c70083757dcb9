//! HTML, Markdown and subtitles: a file is one record, whose text is what its reader would see.

use kid::formats::read::{InputFormat, Settings, Warning};

use crate::readers::{read_with, show, shown};

#[track_caller]
fn assert_reads(format: InputFormat, cases: &[(&str, &str)]) {
    for (file, text) in cases {
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(shown(file.replace('\n', end), format), [format!("\"name\"={text}")], "{file}");
        }
    }
}

#[test]
fn a_page_gives_the_text_that_a_browser_shows() {
    assert_reads(
        InputFormat::Html,
        &[
            (
                "<!doctype html><title>Tab</title><style>p > a {}</style><script>if (a<b) go('</p>')</script>\n\
                 <H1>Storm</H1><p>The  <b>riv</b>er\n<a href='a>b'>rose</a> &amp; fell&hellip;<!-- a note -->",
                "Storm\n\nThe river rose & fell…",
            ),
            ("<ul><li>One<li>Two</ul><table><tr><td>A<td>B</table>", "One\n\nTwo\n\nA\n\nB"),
            ("a<br>b<br> <br/>c <img alt='cat'>d", "a\nb\n\nc d"),
            ("<p hidden>no<p>yes<div style='color:red; DISPLAY: none'><div>no</div>no</div>too", "yes\n\ntoo"),
            ("<script src='a'/><svg><text>no</text></svg><noscript><p>no</noscript><template>no</template>yes", "yes"),
            (
                "<pre>To all:\nwe left.\n\nAnn</pre><pre><code>kill(1)</code></pre>Run <code>ls</code>",
                "To all:\nwe left.\n\nAnn\n\nRun ls",
            ),
            (
                "The town<sup><a href='#n'>3</a></sup> has 9 km<sup>2</sup>, and 1 < 2",
                "The town 3 has 9 km2, and 1 < 2",
            ),
        ],
    );
    assert_eq!(shown("<html><body> <script>go()</script></body></html>", InputFormat::Html), [""; 0]);
    assert_reads(InputFormat::Html, &[(&format!("{}yes<style>no</style>", "<font>".repeat(2000)), "yes")]);
}

#[test]
fn a_page_that_is_not_utf8_is_read_in_the_encoding_that_it_names() {
    let polish = encoding_rs::ISO_8859_2.encode("Łódź").0;
    for (meta, body, text, warnings) in [
        ("<META charset=ISO-8859-2>", &*polish, "Łódź", &[][..]),
        ("<meta http-equiv='Content-Type' content='text/html; charset=iso-8859-2'>", &polish, "Łódź", &[]),
        // A crawler saved it again as UTF-8, and left the tag.
        ("<meta charset=iso-8859-2>", "Łódź".as_bytes(), "Łódź", &[]),
        ("<meta charset=utf-8>", b"caf\xe9", "café", &[Warning::NotUtf8]),
        ("<meta charset=shift_jis>", b"a\x81", "a\u{fffd}", &[Warning::Undecodable("Shift_JIS")]),
    ] {
        let page = [meta.as_bytes(), b"\n<p>", body].concat();
        let (pieces, found) = read_with(&page[..], InputFormat::Html, &Settings::default()).unwrap();
        assert_eq!((show(&pieces[0]), &found[..]), (format!("\"name\"={text}"), warnings), "{meta}");
    }
}

#[test]
fn markdown_gives_its_rendered_text_without_blocks_of_code() {
    assert_reads(
        InputFormat::Markdown,
        &[
            (
                "---\ntitle: no\n---\nStorm\n===\n\nThe *river*\n[rose][a].[^1]\n\n[a]: http://a.example\n[^1]: In May.",
                "Storm\n\nThe river rose.\n\nIn May.",
            ),
            ("- [x] One\n- Two\n  1. Three\n\n> Four\n\n    no()\n\n```sh\nno\n```", "One\n\nTwo\n\nThree\n\nFour"),
            ("| A | B |\n|---|---|\n| `ls` \\* | ![no](a.png) C &amp; D |", "A\n\nB\n\nls *\n\nC & D"),
            ("<!-- no -->\n<div align=center>One</div>\n\nA <script> tag costs $5-$6.", "One\n\nA tag costs $5-$6."),
        ],
    );
}

#[test]
fn subtitles_give_their_words_and_a_new_speaker_starts_a_paragraph() {
    assert_reads(
        InputFormat::Subtitles,
        &[
            (
                "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>It began\nin</i>\n\n2\n0:00:03.0 --> 0:00:04.0 X1:4\n1984\n\n\n\
                 3\n00:00:05,000 --> 00:00:06,000\n\n4\n00:00:07,000 --> 00:00:08,000\n- Why?\n- A --> B <3",
                "It began in 1984\n\n- Why?\n\n- A --> B <3",
            ),
            (
                "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 line:0\n\
                 <v Ann>We <c.loud>left</c>\n\nNOTE no\nno\n\n00:03.000 --> 00:04.000\n<v Ann>early\n<v Bo>R&amp;D",
                "We left early\n\nR&D",
            ),
            (
                "WEBVTT\n\n00:01.000 --> 00:02.000\n \nwe<00:01.500><c> sold</c>\n\n00:02.000 --> 00:02.010\nwe sold\n \n\n\
                 00:02.010 --> 00:03.000\nwe sold\nit\n\n00:05.000 --> 00:06.000\nit",
                "we sold it it",
            ),
        ],
    );
    assert_eq!(shown("We left.\n", InputFormat::Subtitles), ["\"name\"!"]);
}
