//! A query that follows the view, and its latest answer as signals.

use std::sync::Arc;

use futures::future::abortable;
use leptos::prelude::*;

use super::App;
use crate::engine::protocol::{self, Request};
use crate::engine::{About, Failure, Query, Remedy, RunQuery};
use crate::web::memo::Memo;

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

/// Decodes a reply into a [`QueryResult`], or clears it.
type SetAnswer = Arc<dyn Fn(Option<&[u8]>) -> Result<(), Failure> + Send + Sync>;

impl App {
    /// Asks about the run on screen whenever `query` or the run changes, and cancels what that makes stale.
    pub fn watch<Q: RunQuery>(self, query: impl Fn() -> Option<Q> + Send + Sync + 'static) -> QueryResult<Q::Answer>
    where
        About<Q>: Into<Request>,
    {
        let metric = self.of_view(|view| view.metric.clone());
        self.watch_any(move || {
            self.revision.track();
            Some(About { run: self.shown()?, metric: metric.get(), query: query()? })
        })
    }

    /// [`Self::watch`], for a query that names its own run, or needs none.
    pub fn watch_any<Q: Query + Into<Request>>(
        self,
        query: impl Fn() -> Option<Q> + Send + Sync + 'static,
    ) -> QueryResult<Q::Answer> {
        let result =
            QueryResult { value: RwSignal::new(None), failure: RwSignal::new(None), is_busy: RwSignal::new(false) };
        let set_answer = move |reply: Option<&[u8]>| match reply.map(protocol::decode_answer::<Q>).transpose() {
            // Still nothing is asked, so what is drawn from it is left alone.
            Ok(None) if result.peek().is_none() => Ok(()),
            Ok(answer) => {
                result.value.try_set(answer.map(Arc::new));
                Ok(())
            }
            Err(failure) if failure.remedy == Remedy::AwaitNextRun => Ok(()),
            Err(failure) => {
                result.value.try_set(None);
                Err(failure)
            }
        };
        let request = Memo::new(move || query().map(Into::into));
        self.follow(request, Arc::new(set_answer), result.failure, result.is_busy);
        result
    }

    fn follow(
        self,
        request: Memo<Option<Request>>,
        set_answer: SetAnswer,
        failure: RwSignal<Option<String>>,
        is_busy: RwSignal<bool>,
    ) {
        Effect::new(move |_| {
            self.revision.track();
            let Some(request) = request.get() else {
                failure.set(set_answer(None).err().map(|failure| failure.message));
                is_busy.set(false);
                return;
            };
            let set_answer = set_answer.clone();
            let pending = PendingQuery::new(self);
            is_busy.set(true);
            let (task, handle) = abortable(async move {
                let reply = self.client().send(&request, &js_sys::Array::new(), None).await;
                let new_failure = reply.and_then(|reply| set_answer(Some(&reply.bytes().to_vec()))).err();
                if let Some(Failure { remedy: Remedy::Reopen, message }) = &new_failure {
                    self.file_changed(message);
                }
                let message = new_failure.map(|failure| failure.message);
                if message != failure.try_get_untracked().flatten() {
                    self.report_query_failure(message.as_deref());
                }
                failure.try_set(message);
                is_busy.try_set(false);
                drop(pending);
            });
            self.spawn(async move { task.await.unwrap_or_default() });
            on_cleanup(move || handle.abort());
        });
    }
}

/// Keeps [`App::settled`] waiting for as long as it lives.
pub struct PendingQuery(App);

impl PendingQuery {
    pub fn new(app: App) -> Self {
        app.pending_queries.update_value(|count| *count += 1);
        Self(app)
    }
}

impl Drop for PendingQuery {
    fn drop(&mut self) {
        self.0.pending_queries.try_update_value(|count| *count -= 1);
    }
}
