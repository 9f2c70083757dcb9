//! The tokens that a target reads. In a long sentence they are bounded, so that its cost is linear in its length.

use std::ops::Range;

/// A sentence of up to so many tokens is read whole.
const LONGEST_WHOLE: usize = 128;

/// In a longer one, the targets of each block of so many tokens share a window: that block, and one on each side.
const BLOCK: usize = 32;
const WINDOW: usize = 3 * BLOCK;

/// The window of a target, whose tokens ascend, in a sentence of `length` tokens. It grows to hold the whole target.
pub(super) fn around(target: &[usize], length: usize) -> Range<usize> {
    if length <= LONGEST_WHOLE {
        return 0..length;
    }
    let (first, last) = (target[0], target[target.len() - 1]);
    let start = (first.midpoint(last) / BLOCK * BLOCK).saturating_sub(BLOCK).min(length - WINDOW);
    start.min(first)..(start + WINDOW).max(last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_has_a_block_on_each_side_of_its_target() {
        assert_eq!(around(&[100], 128), 0..128);
        assert_eq!([0, 63, 64, 95, 299].map(|token| around(&[token], 300)), [0..96, 0..96, 32..128, 32..128, 204..300]);
        assert_eq!(around(&[10, 250], 300), 10..251);
    }
}
