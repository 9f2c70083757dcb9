//! From an input's bytes to UTF-8: decompression, then the encoding.

use std::io::{self, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::lookahead::Lookahead;

/// Decompresses gzip and zstd, which are known by their first bytes.
pub(super) fn decompressed<'a>(bytes: impl Read + 'a) -> io::Result<Lookahead<'a>> {
    let mut input = Lookahead::new(bytes);
    Ok(if input.starts_with(b"\x1f\x8b")? {
        Lookahead::new(MultiGzDecoder::new(input))
    } else if input.starts_with(b"\x28\xb5\x2f\xfd")? || input.starts_with(b"\x50\x2a\x4d\x18")? {
        // The second starts a frame that is to be skipped, as pzstd writes.
        Lookahead::new(Zstd::new(input))
    } else {
        input
    })
}

/// Transcodes by the byte-order mark, which it drops, or else by `encoding`. UTF-8 that was not named passes unchecked.
pub(super) fn transcoded<'a>(
    mut input: Lookahead<'a>,
    encoding: Option<&'static Encoding>,
) -> io::Result<Lookahead<'a>> {
    // The decoder waits for three bytes, which a dialogue's first line may not have. A mark starts with one of these.
    if encoding.is_none() && !matches!(input.filled()?, [0xef | 0xfe | 0xff, ..]) {
        return Ok(input);
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(encoding.is_none());
    Ok(Lookahead::new(decoder.build(input)))
}

/// The text of a line or a record: UTF-8 if it is valid, and else `fallback`. Also says whether it was the latter.
pub(super) fn utf8_or(fallback: &'static Encoding, bytes: Vec<u8>) -> (String, bool) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(error) => (fallback.decode_without_bom_handling(error.as_bytes()).0.into_owned(), true),
    }
}

/// Reads all the frames of a zstd file, where the library's own reader stops after the first.
struct Zstd<'a> {
    input: Lookahead<'a>,
    frame: FrameDecoder,
}

impl<'a> Zstd<'a> {
    fn new(input: Lookahead<'a>) -> Self {
        let mut frame = FrameDecoder::new();
        // Large text dumps are packed with `--long=31`.
        frame.set_max_window_size(1 << 31);
        Self { input, frame }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink()).map(drop)
            }
            outcome => outcome.map_err(damaged),
        }
    }
}

impl Read for Zstd<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(damaged("its checksum is wrong"));
            } else if self.input.filled()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()?;
            }
        }
        self.frame.read(out)
    }
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the zstd data is damaged or cut short: {cause}"))
}
