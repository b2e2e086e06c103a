//! The lists in a page. Each is its gram's distance from the one before, its count, and its blocks'
//! numbers, in Elias-Fano code or as a bitmap if that is no larger.

use fixedbitset::FixedBitSet;

/// How `count` numbers below `blocks` are laid out.
struct Layout {
    /// The bits of each number that are written out. The others are counted in unary after them.
    /// `None` for a bitmap.
    low: Option<usize>,
    bytes: usize,
}

impl Layout {
    fn new(count: usize, blocks: usize) -> Self {
        let low = (blocks.ilog2() - count.ilog2()) as usize;
        let bits = count * (low + 1) + (blocks >> low);
        Self { low: (bits < blocks).then_some(low), bytes: bits.min(blocks).div_ceil(8) }
    }
}

/// `numbers` ascend, and there is at least one.
pub fn append(page: &mut Vec<u8>, distance: u32, numbers: &[u16], blocks: usize) {
    let (count, mut head) = (numbers.len(), [0; 10]);
    page.extend(&*postcard::to_slice(&(distance, count as u32), &mut head).unwrap_or_default());
    let (start, layout) = (page.len(), Layout::new(count, blocks));
    page.resize(start + layout.bytes + size_of::<u64>(), 0);
    let (list, numbers) = (&mut page[start..], numbers.iter().map(|number| usize::from(*number)));
    match layout.low {
        None => numbers.for_each(|number| list[number / 8] |= 1 << (number % 8)),
        Some(low) => {
            let mut pending = 0u64;
            for (index, number) in numbers.clone().enumerate() {
                let bit = index * low;
                pending |= (number as u64 % (1 << low)) << (bit % 8);
                list[bit / 8..][..8].copy_from_slice(&pending.to_le_bytes());
                pending >>= (bit % 8 + low) / 8 * 8;
            }
            for (index, number) in numbers.enumerate() {
                let bit = count * low + index + (number >> low);
                list[bit / 8] |= 1 << (bit % 8);
            }
        }
    }
    page.truncate(start + layout.bytes);
}

/// The list of the gram that is `distance` after the page's first. `None` if the page is malformed.
pub fn find(mut page: &[u8], mut distance: u32, blocks: usize) -> Option<FixedBitSet> {
    while !page.is_empty() {
        let ((step, count), rest) = postcard::take_from_bytes::<(u32, u32)>(page).ok()?;
        let count = Some(count as usize).filter(|count| (1..=blocks).contains(count))?;
        let (layout, Some(left)) = (Layout::new(count, blocks), distance.checked_sub(step)) else {
            break;
        };
        let (list, rest) = rest.split_at_checked(layout.bytes)?;
        if left == 0 {
            return Some(decode(list, layout.low, count, blocks));
        }
        (page, distance) = (rest, left);
    }
    Some(FixedBitSet::with_capacity(blocks))
}

fn decode(list: &[u8], low: Option<usize>, count: usize, blocks: usize) -> FixedBitSet {
    const WORD: usize = usize::BITS as usize;
    let word = |bytes: &[u8]| {
        let mut word = [0; WORD / 8];
        word[..bytes.len()].copy_from_slice(bytes);
        usize::from_le_bytes(word)
    };
    let words: Vec<_> = list.chunks(WORD / 8).map(word).chain([0]).collect();
    let Some(low) = low else { return FixedBitSet::with_capacity_and_blocks(blocks, words) };
    let mut bits = FixedBitSet::with_capacity_and_blocks(list.len() * 8, words.iter().copied());
    bits.remove_range(..count * low);
    let mut numbers = FixedBitSet::with_capacity(blocks);
    let number = |(index, bit): (usize, usize)| {
        let (at, high) = (index * low, bit - count * low - index);
        let pair = (words[at / WORD + 1] as u128) << WORD | words[at / WORD] as u128;
        (high << low) + (pair >> (at % WORD)) as usize % (1 << low)
    };
    numbers.extend(bits.ones().take(count).enumerate().map(number).filter(|at| *at < blocks));
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_every_density_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for blocks in [1, 2, 7, 64, 65, 1000, 65_535] {
            let lists = [1, 2, 3, 5, 9, 100, 5000, 100_000].map(|sparseness| {
                let sure = random.u16(..blocks);
                let listed = |block: &u16| *block == sure || random.u32(..sparseness) == 0;
                (0..blocks).filter(listed).collect::<Vec<_>>()
            });
            let mut page = Vec::new();
            lists.iter().for_each(|list| append(&mut page, 300, list, blocks.into()));
            let found = |distance| {
                let set = find(&page, distance, blocks.into()).unwrap();
                set.ones().map(|block| block as u16).collect::<Vec<_>>()
            };
            for (distance, list) in (300..).step_by(300).zip(&lists) {
                assert_eq!(found(distance), *list);
                assert!(found(distance + 1).is_empty());
            }
        }
    }
}
