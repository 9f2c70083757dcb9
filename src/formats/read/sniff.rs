//! What the first bytes of an input say: gzip, an encoding, or no text at all.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::ReadError;
use super::scanner::Scanner;

const GZIP: &[u8] = b"\x1f\x8b";
const MARKS: [&[u8]; 4] = [GZIP, b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// How much of a file decides whether it is binary.
const HEAD_BYTES: usize = 8192;

/// Unzips and transcodes `bytes`, and leaves out their byte-order mark, which wins over `encoding`.
pub(super) fn open<'a>(
    bytes: Box<dyn Read + 'a>,
    encoding: Option<&'static Encoding>,
    piped: bool,
) -> Result<Scanner<'a>, ReadError> {
    let mut scanner = Scanner::new(bytes, None);
    if head(&mut scanner)?.starts_with(GZIP) {
        scanner = Scanner::new(Box::new(MultiGzDecoder::new(scanner)), None);
    }
    let marked = Encoding::for_bom(head(&mut scanner)?);
    scanner.consume(marked.map_or(0, |(_, length)| length));
    match marked.map(|(encoding, _)| encoding).or(encoding) {
        // A mark is no promise about lines that were added later.
        Some(found) if found == UTF_8 && encoding != Some(UTF_8) => {}
        Some(found) => {
            let decoded = DecodeReaderBytesBuilder::new().encoding(Some(found)).build(scanner);
            scanner = Scanner::new(Box::new(decoded), Some(found));
        }
        None => {}
    }
    let head = scanner.buffered()?;
    binary(&head[..head.len().min(HEAD_BYTES)], piped).map_or(Ok(scanner), |why| Err(ReadError::NotText(why.into())))
}

/// Enough to know any of [`MARKS`], without waiting for more than a pipe has sent.
fn head<'s>(scanner: &'s mut Scanner) -> Result<&'s [u8], ReadError> {
    let start = scanner.buffered()?;
    let wanted = MARKS.iter().find(|mark| mark.starts_with(start)).map_or(0, |mark| mark.len());
    scanner.peek(wanted);
    Ok(scanner.buffered()?)
}

fn binary(head: &[u8], piped: bool) -> Option<&'static str> {
    match head {
        [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', ..] => Some("a PDF is not text; take its text out with pdftotext"),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            Some("an archive or an Office file is binary, not text; unpack it, or save it as text or CSV")
        }
        _ => {
            // Text may show one of these signs, as with a stray NUL or an old encoding, but hardly two.
            let controls = head.iter().filter(|&&byte| byte < b' ' && !b"\t\n\x0b\x0c\r\x1b".contains(&byte)).count();
            let signs = [
                head.contains(&0),
                std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some()),
                controls * if piped { 3 } else { 20 } > head.len(),
            ];
            (signs.into_iter().filter(|&sign| sign).count() >= 2).then_some(
                "this is binary, not text; if it is UTF-16 with no byte-order mark, give --encoding utf-16le",
            )
        }
    }
}
