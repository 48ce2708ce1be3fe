//! Cutting a long text into pieces, and choosing which of them to show.

use std::ops::Range;

/// Laying out this much takes a few milliseconds.
const PIECE_BYTES: usize = 12_000;

pub fn is_long(text: &str) -> bool {
    text.len() > 2 * PIECE_BYTES
}

/// The methods that take `leading` are told how many pieces at the start the user has unfolded.
pub struct Pieces {
    ranges: Vec<Range<usize>>,
    /// The piece with the first match of a search.
    matched: Option<usize>,
}

impl Pieces {
    pub fn new(text: &str, first_match_byte: Option<usize>) -> Self {
        let ranges = cut(text);
        let matched = first_match_byte.and_then(|byte| ranges.iter().position(|range| range.contains(&byte)));
        Self { ranges, matched }
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    pub fn range(&self, index: usize) -> Range<usize> {
        self.ranges[index].clone()
    }

    /// The end is where a model gives its answer, so it is always shown, as is the first match.
    fn is_shown(&self, index: usize, leading: usize) -> bool {
        index < leading || index + 1 == self.count() || Some(index) == self.matched
    }

    pub fn shown(&self, leading: usize) -> Vec<usize> {
        (0..self.count()).filter(|&index| self.is_shown(index, leading)).collect()
    }

    /// The size of the hidden text between a piece and the shown one before it.
    pub fn hidden_bytes_before(&self, index: usize, leading: usize) -> usize {
        let hidden = (0..index).rev().take_while(|&earlier| !self.is_shown(earlier, leading));
        hidden.map(|earlier| self.ranges[earlier].len()).sum()
    }
}

/// A piece ends at a line end when there is one in its second half.
fn cut(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let mut end = text.ceil_char_boundary(start + PIECE_BYTES);
        if end < text.len()
            && let Some(line_end) = text[start..end].rfind('\n')
            && line_end > PIECE_BYTES / 2
        {
            end = start + line_end + 1;
        }
        ranges.push(start..end);
        start = end;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_end_at_a_line_end_in_their_second_half() {
        let with_line_end_at = |byte: usize| cut(&format!("{}\n{}", "a".repeat(byte), "b".repeat(19_999 - byte)));
        assert_eq!(with_line_end_at(9000), [0..9001, 9001..20_000]);
        assert_eq!(with_line_end_at(100), [0..12_000, 12_000..20_000]);
        assert_eq!(with_line_end_at(19_000), [0..12_000, 12_000..20_000]);
        assert!(cut("").is_empty());
    }

    #[test]
    fn a_character_is_never_cut_in_two() {
        assert_eq!(cut(&format!("a{}", "語".repeat(5000))), [0..12_001, 12_001..15_001]);
    }

    #[test]
    fn the_start_the_end_and_the_first_match_are_shown() {
        let text = "a".repeat(100_000);
        assert_eq!(Pieces::new(&text, None).shown(1), [0, 8]);
        assert_eq!(Pieces::new(&text, Some(40_000)).shown(1), [0, 3, 8]);
        assert_eq!(Pieces::new(&text, Some(40_000)).shown(5), [0, 1, 2, 3, 4, 8]);
        assert_eq!(Pieces::new(&text, None).shown(50).len(), 9);
    }

    #[test]
    fn each_gap_counts_only_its_own_text() {
        let pieces = Pieces::new(&"a".repeat(100_000), Some(40_000));
        assert_eq!([0, 3, 8].map(|index| pieces.hidden_bytes_before(index, 1)), [0, 24_000, 48_000]);
        assert_eq!([3, 8].map(|index| pieces.hidden_bytes_before(index, 5)), [0, 36_000]);
    }
}
