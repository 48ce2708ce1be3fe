//! Moving through a grid or a list by keyboard.

const PAGE_ROWS: usize = 10;

/// The cell of a grid that the keyboard is on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct GridSize {
    pub rows: usize,
    pub columns: usize,
}

impl Cursor {
    /// Where a key takes it, or `None` for a key that does not move it.
    pub fn moved(self, key: &str, has_ctrl: bool, size: GridSize) -> Option<Self> {
        let last = Self { row: size.rows.saturating_sub(1), column: size.columns.saturating_sub(1) };
        // In a list, Home and End have no row to move along.
        let goes_to_corner = has_ctrl || size.columns == 1;
        let next = match key {
            "ArrowUp" => Self { row: self.row.saturating_sub(1), ..self },
            "ArrowDown" => Self { row: self.row + 1, ..self },
            "ArrowLeft" => Self { column: self.column.saturating_sub(1), ..self },
            "ArrowRight" => Self { column: self.column + 1, ..self },
            "PageUp" => Self { row: self.row.saturating_sub(PAGE_ROWS), ..self },
            "PageDown" => Self { row: self.row + PAGE_ROWS, ..self },
            "Home" if goes_to_corner => Self::default(),
            "End" if goes_to_corner => last,
            "Home" => Self { column: 0, ..self },
            "End" => Self { column: last.column, ..self },
            _ => return None,
        };
        Some(Self { row: next.row.min(last.row), column: next.column.min(last.column) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: GridSize = GridSize { rows: 30, columns: 5 };

    fn at(row: usize, column: usize) -> Cursor {
        Cursor { row, column }
    }

    #[test]
    fn each_key_moves_its_own_way() {
        let keys = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "PageUp", "PageDown", "Home", "End"];
        let expected = [at(11, 2), at(13, 2), at(12, 1), at(12, 3), at(2, 2), at(22, 2), at(12, 0), at(12, 4)];
        assert_eq!(keys.map(|key| at(12, 2).moved(key, false, GRID)), expected.map(Some));
        assert_eq!(at(12, 2).moved("a", false, GRID), None);
    }

    #[test]
    fn it_stops_at_the_edges() {
        for key in ["ArrowUp", "ArrowLeft", "PageUp"] {
            assert_eq!(at(0, 0).moved(key, false, GRID), Some(at(0, 0)));
        }
        for key in ["ArrowDown", "ArrowRight", "PageDown"] {
            assert_eq!(at(29, 4).moved(key, false, GRID), Some(at(29, 4)));
            assert_eq!(at(29, 4).moved(key, false, GridSize { rows: 0, columns: 0 }), Some(at(0, 0)));
        }
    }

    #[test]
    fn home_and_end_reach_the_corners_with_ctrl_or_in_a_list() {
        assert_eq!(at(12, 2).moved("Home", true, GRID), Some(at(0, 0)));
        assert_eq!(at(12, 2).moved("End", true, GRID), Some(at(29, 4)));
        assert_eq!(at(12, 0).moved("End", false, GridSize { rows: 30, columns: 1 }), Some(at(29, 0)));
    }
}
