//! Text encodings. A file is UTF-8 unless its byte-order mark says that it is UTF-16; nothing is guessed.
//!
//! UTF-8 is checked and not copied, so that a rollout's text can be read again where it lies in the file.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// A byte that UTF-8 never has.
const INVALID_BYTE: u8 = 0xff;

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    match Encoding::for_bom(bytes) {
        Some((encoding, mark_bytes)) if encoding == UTF_8 => &bytes[mark_bytes..],
        _ => bytes,
    }
}

/// Turns a file that begins with the byte-order mark of another encoding into UTF-8.
pub struct Transcoder(Decoder);

impl Transcoder {
    pub fn for_file(first_bytes: &[u8]) -> Option<Self> {
        match Encoding::for_bom(first_bytes) {
            // The decoder reads the mark itself, and switches to its encoding.
            Some((encoding, _)) if encoding != UTF_8 => Some(Self(UTF_8.new_decoder())),
            _ => None,
        }
    }

    /// Decodes all of `input` onto `out`. What is malformed stays invalid, so that [`Utf8Check`] finds its line.
    pub fn decode(&mut self, mut input: &[u8], out: &mut Vec<u8>, is_last: bool) {
        let mut piece = [0; 4096];
        loop {
            let (result, read, written) = self.0.decode_to_utf8_without_replacement(input, &mut piece, is_last);
            out.extend_from_slice(&piece[..written]);
            input = &input[read..];
            match result {
                DecoderResult::InputEmpty => return,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => out.push(INVALID_BYTE),
            }
        }
    }
}

/// Finds the first line that is not UTF-8, in a buffer that grows at its end and is drained at its start.
#[derive(Clone, Default)]
pub struct Utf8Check {
    /// How much of the buffer is known to be valid.
    valid_bytes: usize,
    pub first_invalid_line: Option<u64>,
}

impl Utf8Check {
    /// Checks what is new in `buffer`, which begins on `first_line`.
    pub fn check(&mut self, buffer: &[u8], first_line: u64, is_last: bool) {
        if self.first_invalid_line.is_some() {
            return;
        }
        self.valid_bytes += Encoding::utf8_valid_up_to(&buffer[self.valid_bytes..]);
        let (valid, rest) = buffer.split_at(self.valid_bytes);
        let Err(error) = str::from_utf8(rest) else { return };
        let is_cut_in_a_character = error.error_len().is_none();
        if is_last || !is_cut_in_a_character {
            self.first_invalid_line = Some(first_line + memchr::memchr_iter(b'\n', valid).count() as u64);
        }
    }

    /// Drains `buffer` of its first bytes, but not of a character that still waits for its end.
    pub fn drain(&mut self, buffer: &mut Vec<u8>, mut len_bytes: usize) {
        if self.first_invalid_line.is_none() {
            len_bytes = len_bytes.min(self.valid_bytes);
            self.valid_bytes -= len_bytes;
        }
        buffer.drain(..len_bytes);
    }
}
