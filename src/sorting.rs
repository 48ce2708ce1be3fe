//! Stable sorts that share one copy of the algorithm.
//!
//! Each use of the standard sort adds some 4 KB to the download. These go through a call for each
//! comparison instead, so they are for lists that are not as long as a run.

use std::cmp::Ordering;

pub trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Each key is made once.
    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }

    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let swaps = swaps(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }
}

/// For each place in turn, the place to swap it with.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    for to in 0..count {
        // An item that stood further up has been swapped away since.
        while order[to] < to {
            order[to] = order[order[to]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..200 {
            let mut expected: Vec<(u8, usize)> = (0..count).map(|at| (random.u8(..20), at)).collect();
            let (mut by_key, mut by_comparing) = (expected.clone(), expected.clone());
            expected.sort_by_key(|item| item.0);
            by_key.arrange_by_key(|item| item.0);
            by_comparing.arrange_by(|a, b| a.0.cmp(&b.0));
            assert_eq!([&by_key, &by_comparing], [&expected; 2]);
        }
    }
}
