//! Code that the first grid does not need, and that the browser therefore fetches later.
//!
//! The release build moves every function that is reached only through [`gate`] into a second file
//! (`tools/split.js`). Nothing here lets a caller through before that file is loaded. Natively there
//! is one program, and nothing to wait for.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::atomic::AtomicU8;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

type Loader = Box<dyn Fn() -> LocalBoxFuture<'static, Result<(), String>>>;

thread_local! {
    /// Present for as long as the second file is missing.
    static LOADER: RefCell<Option<Loader>> = const { RefCell::new(None) };
}

/// The build finds it by its name.
#[inline(never)]
fn gate<T>(work: impl FnOnce() -> T) -> T {
    // No other function has this, so the optimiser cannot take a gate to stand in for one.
    static MARK: AtomicU8 = AtomicU8::new(0);
    black_box(&MARK);
    // Otherwise the optimiser may copy a function pointer in the result over to the caller.
    black_box(work())
}

#[cfg(any(target_arch = "wasm32", test))]
pub fn load_with(loader: Loader) {
    LOADER.set(Some(loader));
}

/// After a failure, the next call tries again.
pub async fn load() -> Result<(), String> {
    let Some(loading) = LOADER.with_borrow(|loader| loader.as_ref().map(|load| load())) else { return Ok(()) };
    loading.await.map_err(|cause| format!("A part of the viewer could not be loaded: {cause}."))?;
    LOADER.set(None);
    Ok(())
}

/// `None` until [`load`] has succeeded.
pub fn now<T>(work: impl FnOnce() -> T) -> Option<T> {
    LOADER.with_borrow(Option::is_none).then(|| gate(work))
}

pub async fn call<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    load().await?;
    Ok(gate(work))
}

pub async fn finish<T>(work: impl Future<Output = T>) -> Result<T, String> {
    Ok(call(|| work.boxed_local()).await?.await)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn nothing_runs_until_a_load_succeeds() {
        let tries = Cell::new(0);
        load_with(Box::new(move || {
            let outcome = if tries.replace(tries.get() + 1) == 0 { Err("offline".into()) } else { Ok(()) };
            async move { outcome }.boxed_local()
        }));
        assert_eq!(pollster::block_on(call(|| 1)), Err("A part of the viewer could not be loaded: offline.".into()));
        assert_eq!(now(|| 2), None);
        assert_eq!(pollster::block_on(finish(async { 3 })), Ok(3));
        assert_eq!(now(|| 4), Some(4));
    }
}
