//! A memo whose changes always reach effects. The UI uses it in place of Leptos's own, which clippy bans.
//!
//! In `reactive_graph` 0.2, an effect that reads a memo, and then a second memo that the first depends on, misses a
//! change in the second whenever the first comes out the same. Checking the first brings the second up to date, and
//! the second then reports no change. So here an effect subscribes to a relay, which no other memo reads, and which
//! therefore only an effect's own check can bring up to date.

#![expect(clippy::disallowed_types, reason = "this is the wrapper that the ban points to")]

use std::cell::Cell;
use std::panic::Location;

use reactive_graph::computed::Memo as LibraryMemo;
use reactive_graph::traits::{DefinedAt, Get, ReadUntracked, Track};
use reactive_graph::wrappers::read::Signal;

thread_local! {
    /// Whether the code that is running is a memo's, and not an effect's.
    static IS_COMPUTING: Cell<bool> = const { Cell::new(false) };
}

pub struct Memo<T: Send + Sync + 'static> {
    value: LibraryMemo<T>,
    /// Counts the changes of `value`.
    relay: LibraryMemo<u32>,
}

impl<T: Send + Sync> Clone for Memo<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Memo<T> {}

impl<T: PartialEq + Send + Sync> Memo<T> {
    pub fn new(compute: impl Fn() -> T + Send + Sync + 'static) -> Self {
        let value = LibraryMemo::new(move |_| {
            let was_computing = IS_COMPUTING.replace(true);
            let value = compute();
            IS_COMPUTING.set(was_computing);
            value
        });
        Self { value, relay: count_changes(value) }
    }
}

fn count_changes<T: Send + Sync + 'static>(value: LibraryMemo<T>) -> LibraryMemo<u32> {
    LibraryMemo::new(move |changes: Option<&u32>| {
        value.track();
        // A memo is lazy: until it is read, it has no sources to hear from.
        value.try_read_untracked();
        changes.map_or(0, |changes| changes.wrapping_add(1))
    })
}

impl<T: Send + Sync> Track for Memo<T> {
    fn track(&self) {
        if IS_COMPUTING.get() {
            self.value.track();
        } else {
            self.relay.try_get();
        }
    }
}

impl<T: Send + Sync> ReadUntracked for Memo<T> {
    type Value = <LibraryMemo<T> as ReadUntracked>::Value;

    fn try_read_untracked(&self) -> Option<Self::Value> {
        self.value.try_read_untracked()
    }
}

impl<T: Send + Sync> DefinedAt for Memo<T> {
    fn defined_at(&self) -> Option<&'static Location<'static>> {
        self.value.defined_at()
    }
}

impl<T: Clone + Send + Sync> From<Memo<T>> for Signal<T> {
    fn from(memo: Memo<T>) -> Self {
        Self::derive(move || memo.get())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use any_spawner::Executor;
    use reactive_graph::effect::Effect;
    use reactive_graph::owner::Owner;
    use reactive_graph::signal::RwSignal;
    use reactive_graph::traits::Set;

    use super::*;

    /// What an effect reads at each of its runs, while a signal starts at 1 and is then set to each of `changes`.
    fn seen_by_effect<T: 'static, F: Fn() -> T + 'static>(
        changes: &[u32],
        make_reader: impl FnOnce(RwSignal<u32>) -> F,
    ) -> Vec<T> {
        // It fails only when another test has set the executor already.
        let _ = Executor::init_futures_executor();
        let owner = Owner::new();
        owner.with(|| {
            let source = RwSignal::new(1);
            let read = make_reader(source);
            let seen = Rc::new(RefCell::new(Vec::new()));
            let record = Rc::clone(&seen);
            Effect::new(move |_| record.borrow_mut().push(read()));
            Executor::poll_local();
            for &change in changes {
                source.set(change);
                Executor::poll_local();
            }
            seen.take()
        })
    }

    /// When this fails, the library is fixed and this module can go.
    #[test]
    fn an_effect_misses_a_change_in_the_librarys_memo() {
        let seen = seen_by_effect(&[2], |source| {
            let doubled = LibraryMemo::new(move |_| source.get() * 2);
            let is_positive = LibraryMemo::new(move |_| doubled.get() > 0);
            move || (is_positive.get(), doubled.get())
        });
        assert_eq!(seen, [(true, 2)]);
    }

    #[test]
    fn an_effect_sees_every_change_in_ours() {
        let seen = seen_by_effect(&[2, 3, 0], |source| {
            let doubled = Memo::new(move || source.get() * 2);
            let is_positive = Memo::new(move || doubled.get() > 0);
            move || (is_positive.get(), doubled.get())
        });
        assert_eq!(seen, [(true, 2), (true, 4), (true, 6), (false, 0)]);
    }

    #[test]
    fn an_effect_does_not_run_when_the_value_comes_out_the_same() {
        let seen = seen_by_effect(&[3, 4, 6, 7], |source| {
            let is_even = Signal::<bool>::from(Memo::new(move || source.get().is_multiple_of(2)));
            move || is_even.get()
        });
        assert_eq!(seen, [false, true, false]);
    }
}
