//! A memo that effects can rely on. It stands in for Leptos's own throughout the UI.
//!
//! With Leptos 0.8's, an effect that reads a memo and then one which that memo depends on misses a
//! change in the second whenever the first comes out the same: the second is brought up to date
//! on the way, and then looks unchanged. So effects watch a relay here, which no memo ever reads.

use std::cell::Cell;
use std::panic::Location;

use leptos::prelude::{self as leptos_prelude, DefinedAt, Get, ReadUntracked, Signal, Track};

thread_local! {
    static IS_COMPUTING: Cell<bool> = const { Cell::new(false) };
}

pub struct Memo<T: Send + Sync + 'static> {
    value: leptos_prelude::Memo<T>,
    /// Counts the changes of `value`.
    relay: leptos_prelude::Memo<u32>,
}

impl<T: Send + Sync> Clone for Memo<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Memo<T> {}

impl<T: PartialEq + Send + Sync> Memo<T> {
    pub fn new(compute: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::boxed(Box::new(compute))
    }

    fn boxed(compute: Box<dyn Fn() -> T + Send + Sync>) -> Self {
        let value = leptos_prelude::Memo::new(move |_| {
            let was_computing = IS_COMPUTING.replace(true);
            let value = compute();
            IS_COMPUTING.set(was_computing);
            value
        });
        let watch = move || {
            value.track();
            value.try_read_untracked();
        };
        Self { value, relay: relay(Box::new(watch)) }
    }
}

fn relay(watch: Box<dyn Fn() + Send + Sync>) -> leptos_prelude::Memo<u32> {
    leptos_prelude::Memo::new(move |changes: Option<&u32>| {
        watch();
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
    type Value = <leptos_prelude::Memo<T> as ReadUntracked>::Value;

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
