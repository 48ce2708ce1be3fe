//! An answer from the engine that follows the view.

use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;

use super::App;
use crate::engine::queries::{self, Request};
use crate::engine::{Failure, Query, Remedy};
use crate::web::ui::memo::Memo;

/// The last answer stays until the next one comes, so that nothing flickers or loses its scroll.
pub struct QueryResult<T: Send + Sync + 'static> {
    value: RwSignal<Option<Arc<T>>>,
    pub failure: RwSignal<Option<String>>,
    pub is_busy: RwSignal<bool>,
}

impl<T: Send + Sync> Clone for QueryResult<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for QueryResult<T> {}

impl<T: Send + Sync> QueryResult<T> {
    pub fn get(self) -> Option<Arc<T>> {
        self.value.try_get().flatten()
    }

    pub fn peek(self) -> Option<Arc<T>> {
        self.value.try_get_untracked().flatten()
    }

    /// A part of the answer, which notifies only when that part changes.
    pub fn part<P: PartialEq + Default + Send + Sync + 'static>(self, part: fn(&T) -> P) -> Memo<P> {
        Memo::new(move || self.get().as_deref().map(part).unwrap_or_default())
    }
}

type Store = Arc<dyn Fn(Option<&[u8]>) -> Result<(), Failure> + Send + Sync>;

impl App {
    /// Asks whenever `query` or the run changes, and cancels what that makes stale.
    pub fn watch<Q: Query>(self, query: impl Fn() -> Option<Q> + Send + Sync + 'static) -> QueryResult<Q::Answer> {
        let asked =
            QueryResult { value: RwSignal::new(None), failure: RwSignal::new(None), is_busy: RwSignal::new(false) };
        let store = move |reply: Option<&[u8]>| {
            let answer = reply.map(queries::decode::<Q>).transpose();
            let (value, outcome) = answer.map_or_else(|failure| (None, Err(failure)), |value| (value, Ok(())));
            asked.value.try_set(value.map(Arc::new));
            outcome
        };
        self.follow(Box::new(move || query().map(Into::into)), Arc::new(store), asked.failure, asked.is_busy);
        asked
    }

    fn follow(
        self,
        request: Box<dyn Fn() -> Option<Request> + Send + Sync>,
        store: Store,
        failure: RwSignal<Option<String>>,
        is_busy: RwSignal<bool>,
    ) {
        let request = Memo::new(request);
        Effect::new(move |_| {
            self.revision.track();
            let Some(request) = request.get() else {
                failure.set(store(None).err().map(|failure| failure.message));
                return is_busy.set(false);
            };
            let (store, counted) = (store.clone(), Counted::new(self));
            is_busy.set(true);
            let (task, handle): (_, AbortHandle) = abortable(async move {
                let reply = self.client().send(&request, &js_sys::Array::new(), None).await;
                let outcome = reply.and_then(|(bytes, _)| store(Some(&bytes))).err();
                if let Some(Failure { remedy: Remedy::Reopen, message }) = &outcome {
                    self.file_changed(message);
                }
                failure.try_set(outcome.map(|failure| failure.message));
                is_busy.try_set(false);
                drop(counted);
            });
            self.spawn(async move { task.await.unwrap_or_default() });
            on_cleanup(move || handle.abort());
        });
    }
}

/// Keeps [`App::settled`] waiting for as long as it lives.
pub struct Counted(App);

impl Counted {
    pub fn new(app: App) -> Self {
        app.asking.update_value(|count| *count += 1);
        Self(app)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.asking.try_update_value(|count| *count -= 1);
    }
}
