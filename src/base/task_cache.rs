//! A cache of asynchronous work, so that callers who want the same thing share one read or one request.

use std::cell::RefCell;
use std::hash::Hash;
use std::num::NonZeroUsize;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use lru::LruCache;

type Task<T, E> = Shared<LocalBoxFuture<'static, Result<T, E>>>;

/// The most recently used tasks, finished or not.
pub struct TaskCache<K, T, E> {
    tasks: RefCell<LruCache<K, Task<T, E>>>,
}

impl<K: Hash + Eq + Clone, T: Clone, E: Clone> TaskCache<K, T, E> {
    pub fn new(capacity: usize) -> Self {
        let capacity = NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN);
        Self { tasks: RefCell::new(LruCache::new(capacity)) }
    }

    /// The task for `key`. One that has failed is started again.
    pub fn get_or_start<F>(&self, key: K, start: impl FnOnce() -> F) -> Task<T, E>
    where
        F: Future<Output = Result<T, E>> + 'static,
    {
        let mut tasks = self.tasks.borrow_mut();
        if let Some(task) = tasks.get(&key)
            && !matches!(task.peek(), Some(Err(_)))
        {
            return task.clone();
        }
        let task = start().boxed_local().shared();
        tasks.put(key, task.clone());
        task
    }

    /// Lets go of every other task that is under way. It ends unless a caller still waits for it.
    pub fn abandon_all_but(&self, key: &K) {
        let mut tasks = self.tasks.borrow_mut();
        let unfinished = tasks.iter().filter(|(other, task)| *other != key && task.peek().is_none());
        let abandoned: Vec<K> = unfinished.map(|(other, _)| other.clone()).collect();
        for other in abandoned {
            tasks.pop(&other);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use super::*;

    type Cache = TaskCache<&'static str, u8, ()>;

    fn outcome(cache: &Cache, key: &'static str, fresh: Result<u8, ()>) -> Option<Result<u8, ()>> {
        cache.get_or_start(key, || ready(fresh)).now_or_never()
    }

    #[test]
    fn a_success_is_kept_and_a_failure_is_tried_again() {
        let cache = Cache::new(2);
        assert_eq!(outcome(&cache, "a", Err(())), Some(Err(())));
        assert_eq!(outcome(&cache, "a", Ok(1)), Some(Ok(1)));
        assert_eq!(outcome(&cache, "a", Ok(2)), Some(Ok(1)));
    }

    #[test]
    fn abandoning_spares_finished_tasks_and_the_one_named() {
        let cache = Cache::new(3);
        outcome(&cache, "finished", Ok(1));
        for key in ["abandoned", "wanted"] {
            assert_eq!(cache.get_or_start(key, pending).now_or_never(), None);
        }
        cache.abandon_all_but(&"wanted");
        let outcomes = ["finished", "abandoned", "wanted"].map(|key| outcome(&cache, key, Ok(2)));
        assert_eq!(outcomes, [Some(Ok(1)), Some(Ok(2)), None]);
    }
}
