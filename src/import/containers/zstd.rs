//! Decodes Zstandard as it arrives, by finding where each block ends and handing it whole to `ruzstd`.
//!
//! `ruzstd`'s own streaming decoder pulls from a blocking `Read`, so it cannot wait for a browser's next chunk, and
//! the `zstd` crate needs a C compiler for wasm. The layout of frames and blocks is that of RFC 8878, section 3.1.

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const MAGIC_BYTES: usize = 4;
const SKIPPABLE_HEADER_BYTES: usize = 8;
const BLOCK_HEADER_BYTES: usize = 3;
const CHECKSUM_BYTES: usize = 4;
/// In a frame's descriptor byte.
const SINGLE_SEGMENT_FLAG: u8 = 0x20;
const CHECKSUM_FLAG: u8 = 0x04;
/// The type of block that holds one byte, to be repeated.
const RLE_BLOCK: usize = 1;
/// With room for a checksum, in case the frame has one.
const EMPTY_LAST_BLOCK: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
/// What a step takes when it needs more input.
const NEEDS_INPUT: Option<usize> = Some(0);

#[derive(Default)]
pub struct Zstd {
    decoder: FrameDecoder,
    state: State,
}

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    BetweenFrames,
    InFrame {
        has_checksum: bool,
    },
    InSkippableFrame {
        remaining_bytes: usize,
    },
}

impl State {
    fn skipping(remaining_bytes: usize) -> Self {
        if remaining_bytes == 0 { Self::BetweenFrames } else { Self::InSkippableFrame { remaining_bytes } }
    }
}

impl Zstd {
    /// As [`super::codec::Codec::step`].
    pub fn step(&mut self, input: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        match self.state {
            State::BetweenFrames => self.begin_frame(input),
            State::InFrame { has_checksum } => self.decode_block(input, has_checksum, out),
            State::InSkippableFrame { remaining_bytes } => {
                let taken = remaining_bytes.min(input.len());
                self.state = State::skipping(remaining_bytes - taken);
                Some(taken)
            }
        }
    }

    fn begin_frame(&mut self, input: &[u8]) -> Option<usize> {
        match *input {
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d, ..] => {
                self.state = State::skipping(u32::from_le_bytes([a, b, c, d]) as usize);
                Some(SKIPPABLE_HEADER_BYTES)
            }
            [0x28, 0xb5, 0x2f, 0xfd, descriptor, ..] => {
                let Some(header) = input.get(..frame_header_bytes(descriptor)) else { return NEEDS_INPUT };
                self.decoder.reset(header).ok()?;
                self.state = State::InFrame { has_checksum: descriptor & CHECKSUM_FLAG != 0 };
                Some(header.len())
            }
            _ if input.len() < SKIPPABLE_HEADER_BYTES => NEEDS_INPUT,
            _ => None,
        }
    }

    fn decode_block(&mut self, input: &[u8], has_checksum: bool, out: &mut Vec<u8>) -> Option<usize> {
        let &[a, b, c, ..] = input else { return NEEDS_INPUT };
        let header = u32::from_le_bytes([a, b, c, 0]) as usize;
        let is_last = header & 1 == 1;
        let block_type = (header >> 1) & 3;
        let content_bytes = if block_type == RLE_BLOCK { 1 } else { header >> 3 };
        let checksum_bytes = if is_last && has_checksum { CHECKSUM_BYTES } else { 0 };
        let Some(block) = input.get(..BLOCK_HEADER_BYTES + content_bytes + checksum_bytes) else { return NEEDS_INPUT };
        self.decoder.decode_blocks(block, BlockDecodingStrategy::UptoBlocks(1)).ok()?;
        self.decoder.collect_to_writer(&mut *out).ok()?;
        if is_last {
            self.state = State::BetweenFrames;
            let stored = self.decoder.get_checksum_from_data();
            if stored.is_some() && stored != self.decoder.get_calculated_checksum() {
                return None;
            }
        }
        Some(block.len())
    }

    /// As [`super::codec::Codec::finish`].
    pub fn finish(&mut self, out: &mut Vec<u8>) -> bool {
        match self.state {
            State::BetweenFrames => true,
            State::InSkippableFrame { .. } => false,
            State::InFrame { .. } => {
                // The decoder holds a window of output back until its frame ends, so a cut frame is given an end.
                self.state = State::BetweenFrames;
                if self.decoder.decode_blocks(EMPTY_LAST_BLOCK, BlockDecodingStrategy::All).is_ok() {
                    out.extend(self.decoder.collect().unwrap_or_default());
                }
                false
            }
        }
    }
}

/// The size of a frame's header, with its magic number and its descriptor byte.
fn frame_header_bytes(descriptor: u8) -> usize {
    let is_single_segment = descriptor & SINGLE_SEGMENT_FLAG != 0;
    let window_bytes = usize::from(!is_single_segment);
    let dictionary_id_bytes = [0, 1, 2, 4][usize::from(descriptor & 3)];
    let content_size_bytes = [usize::from(is_single_segment), 2, 4, 8][usize::from(descriptor >> 6)];
    MAGIC_BYTES + 1 + window_bytes + dictionary_id_bytes + content_size_bytes
}
