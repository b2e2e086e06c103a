//! The six comparisons that both query languages have.

use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    /// Whether it holds of two values in that order, or in none.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(
            self == Self::Unequal,
            match self {
                Self::Equal => Ordering::is_eq,
                Self::Unequal => Ordering::is_ne,
                Self::Less => Ordering::is_lt,
                Self::AtMost => Ordering::is_le,
                Self::Greater => Ordering::is_gt,
                Self::AtLeast => Ordering::is_ge,
            },
        )
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            same => same,
        }
    }
}
