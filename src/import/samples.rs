//! Tells a file that has only grown from one that was also rewritten, without reading all of it again.

use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

const BLOCK_BYTES: u64 = 64 << 10;
const MAX_WINDOW_BLOCKS: u64 = 16;
/// A window is about this share of the file, up to [`MAX_WINDOW_BLOCKS`].
const WINDOWS_IN_FILE: u64 = 32;
/// Steps of this share of a file visit all of it evenly, however fast it grows. Going from each window to the next
/// would never come back to the start.
const GOLDEN_RATIO_FRACTION: f64 = 0.618_033_988_749_895;

/// The parts of a file's first `size_bytes` to compare at its `update`th growth: its start, and a window that moves.
/// Each begins at a block.
pub fn sample_ranges(size_bytes: u64, update: u32) -> Vec<Range<u64>> {
    let window_bytes = (size_bytes / BLOCK_BYTES / WINDOWS_IN_FILE).clamp(1, MAX_WINDOW_BLOCKS) * BLOCK_BYTES;
    let windows = size_bytes.saturating_sub(BLOCK_BYTES).div_ceil(window_bytes);
    let window = ((f64::from(update) * GOLDEN_RATIO_FRACTION).fract() * windows as f64) as u64;
    let window_start = BLOCK_BYTES + window * window_bytes;
    let mut ranges = vec![0..size_bytes.min(BLOCK_BYTES), window_start..size_bytes.min(window_start + window_bytes)];
    ranges.retain(|range| !range.is_empty());
    ranges
}

/// A hash of each block of a file. A browser cannot read the bytes that a file had before it changed.
#[derive(Default)]
pub struct BlockHashes {
    whole_blocks: Vec<u64>,
    last_block: Xxh3Default,
    last_block_bytes: usize,
}

impl BlockHashes {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (taken, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES as usize - self.last_block_bytes));
            self.last_block.update(taken);
            self.last_block_bytes += taken.len();
            if self.last_block_bytes == BLOCK_BYTES as usize {
                self.whole_blocks.push(self.last_block.digest());
                self.last_block.reset();
                self.last_block_bytes = 0;
            }
            bytes = rest;
        }
    }

    /// Whether the file had these bytes in the one of its [`sample_ranges`] that begins at `start`.
    pub fn had(&self, start: u64, bytes: &[u8]) -> bool {
        let hashes = self.whole_blocks.iter().copied().chain([self.last_block.digest()]);
        let hashes = hashes.skip((start / BLOCK_BYTES) as usize);
        bytes.chunks(BLOCK_BYTES as usize).zip(hashes).all(|(block, hash)| xxh3_64(block) == hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_two_blocks_is_compared_whole_at_every_update() {
        for update in 0..5 {
            assert_eq!(sample_ranges(100_000, update), [0..65_536, 65_536..100_000]);
            assert_eq!(sample_ranges(10, update), [Range { start: 0, end: 10 }]);
        }
    }

    #[test]
    fn the_window_comes_to_every_byte_of_a_file_that_keeps_growing() {
        let size_at = |update: u32| 200_000_000 + u64::from(update) * 1_000_000;
        for offset in (0..200_000_000).step_by(7_654_321) {
            let is_seen = |update| sample_ranges(size_at(update), update).iter().any(|range| range.contains(&offset));
            assert!((0..20_000).any(is_seen), "{offset}");
        }
        let sampled_bytes: u64 = sample_ranges(size_at(3), 3).iter().map(|range| range.end - range.start).sum();
        assert_eq!(sampled_bytes, 17 * 65_536);
    }

    #[test]
    fn hashes_tell_one_changed_byte_wherever_the_chunks_were_cut() {
        let mut bytes: Vec<u8> = (0..100_000_u32).map(|at| (at % 251) as u8).collect();
        let mut hashes = BlockHashes::default();
        bytes.chunks(7001).for_each(|chunk| hashes.push(chunk));
        assert!(hashes.had(0, &bytes) && hashes.had(65_536, &bytes[65_536..]));
        bytes[99_999] ^= 1;
        assert!(hashes.had(0, &bytes[..65_536]) && !hashes.had(65_536, &bytes[65_536..]));
    }
}
