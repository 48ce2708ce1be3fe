//! Comparison operators, and the tolerance with which they compare numbers.

use std::cmp::Ordering;

/// A little more than the precision of a 32-bit float.
const RELATIVE_TOLERANCE: f64 = 2e-7;
/// Whole numbers, such as steps, stay distinct however large they are.
const MAX_ABSOLUTE_TOLERANCE: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Operator {
    /// Whether it holds for a value that is ordered like this against the bound.
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Equal => ordering.is_eq(),
            Self::Unequal => ordering.is_ne(),
            Self::AtLeast => ordering.is_ge(),
            Self::Greater => ordering.is_gt(),
        }
    }

    pub fn holds(self, value: f64, bound: f64) -> bool {
        self.accepts(compare(value, bound))
    }

    /// The same comparison, with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::AtLeast => Self::AtMost,
            Self::Greater => Self::Less,
            Self::Equal | Self::Unequal => self,
        }
    }
}

/// How a filter orders two numbers. Trainers log 32-bit floats, and their 0.6000000238 is not above 0.6.
pub fn compare(value: f64, bound: f64) -> Ordering {
    if is_near(value, bound) { Ordering::Equal } else { value.total_cmp(&bound) }
}

/// Written with `&` so that it has no branch.
#[inline(always)]
pub fn is_near(value: f64, bound: f64) -> bool {
    let distance = (value - bound).abs();
    (distance <= RELATIVE_TOLERANCE * bound.abs()) & (distance < MAX_ABSOLUTE_TOLERANCE)
}

/// A bound to four significant digits, short enough to show in an expression.
pub fn round_bound(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
