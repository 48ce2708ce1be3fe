//! Zstandard as it arrives. The decoder cannot wait for input, so it is handed one whole block at a time.

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

#[derive(Default)]
pub struct Zstd {
    decoder: FrameDecoder,
    /// Inside a frame: whether it ends in a checksum.
    frame: Option<bool>,
    skipping_bytes: usize,
}

impl Zstd {
    /// As [`super::codec::Codec::step`].
    pub fn step(&mut self, input: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        if self.skipping_bytes > 0 {
            let taken = self.skipping_bytes.min(input.len());
            self.skipping_bytes -= taken;
            return Some(taken);
        }
        match (self.frame, input) {
            (None, &[0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d, ..]) => {
                self.skipping_bytes = u32::from_le_bytes([a, b, c, d]) as usize;
                Some(8)
            }
            (None, &[0x28, 0xb5, 0x2f, 0xfd, flags, ..]) => {
                let is_one_segment = flags & 0x20 != 0;
                let size_bytes = [usize::from(is_one_segment), 2, 4, 8][usize::from(flags >> 6)];
                let width = 5 + usize::from(!is_one_segment) + [0, 1, 2, 4][usize::from(flags & 3)] + size_bytes;
                let Some(header) = input.get(..width) else { return Some(0) };
                self.decoder.reset(header).ok()?;
                self.frame = Some(flags & 4 != 0);
                Some(width)
            }
            (None, [_, _, _, _, _, _, _, _, ..]) => None,
            (Some(has_checksum), &[a, b, c, ..]) => {
                let header = u32::from_le_bytes([a, b, c, 0]) as usize;
                let (is_last, is_one_byte_repeated) = (header & 1 == 1, header & 6 == 2);
                let content_bytes = if is_one_byte_repeated { 1 } else { header >> 3 };
                let width = 3 + content_bytes + if is_last && has_checksum { 4 } else { 0 };
                let Some(block) = input.get(..width) else { return Some(0) };
                self.decoder.decode_blocks(block, BlockDecodingStrategy::UptoBlocks(1)).ok()?;
                self.decoder.collect_to_writer(&mut *out).ok()?;
                if is_last {
                    self.frame = None;
                    let stored = self.decoder.get_checksum_from_data();
                    if stored.is_some() && stored != self.decoder.get_calculated_checksum() {
                        return None;
                    }
                }
                Some(width)
            }
            _ => Some(0),
        }
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) -> bool {
        let is_whole = self.frame.is_none() && self.skipping_bytes == 0;
        // The decoder holds a window of output back until its frame ends, so a cut frame is given an end.
        const EMPTY_LAST_BLOCK: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
        if self.frame.take().is_some()
            && self.decoder.decode_blocks(EMPTY_LAST_BLOCK, BlockDecodingStrategy::All).is_ok()
        {
            out.extend(self.decoder.collect().unwrap_or_default());
        }
        is_whole
    }
}
