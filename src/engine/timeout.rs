//! Gives up on work that has gone silent, however long work that keeps moving may take.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use futures::task::AtomicWaker;

use super::failure::Failure;
use super::platform::Platform;

pub const POLL_TIMEOUT_SECONDS: u32 = 15;
/// Silence is counted in ticks and not by the clock, so that a busy engine or a sleeping laptop is no time-out.
const TICK_SECONDS: u32 = 5;

/// Passes a wake on, and remembers that there was one.
#[derive(Default)]
struct Movement {
    task: AtomicWaker,
    has_moved: AtomicBool,
}

impl Wake for Movement {
    fn wake(self: Arc<Self>) {
        self.has_moved.store(true, Ordering::Relaxed);
        self.task.wake();
    }
}

/// `work` shows that it is moving by waking its task, as every response and every chunk does. `subject` begins the
/// failure's message.
pub async fn unless_silent<T>(
    platform: &dyn Platform,
    timeout_seconds: u32,
    subject: &str,
    mut work: LocalBoxFuture<'_, Result<T, Failure>>,
) -> Result<T, Failure> {
    let next_tick = || platform.sleep(f64::from(TICK_SECONDS) * 1000.0);
    let mut tick = next_tick();
    let mut silent_seconds = 0;
    let movement = Arc::new(Movement::default());
    let waker = Waker::from(movement.clone());
    poll_fn(|task| {
        movement.task.register(task.waker());
        if let Poll::Ready(outcome) = work.poll_unpin(&mut Context::from_waker(&waker)) {
            return Poll::Ready(outcome);
        }
        while tick.poll_unpin(task).is_ready() {
            let has_moved = movement.has_moved.swap(false, Ordering::Relaxed);
            silent_seconds = if has_moved { 0 } else { silent_seconds + TICK_SECONDS };
            if silent_seconds >= timeout_seconds {
                let message = format!("{subject} gave no answer for {timeout_seconds} seconds.");
                return Poll::Ready(Err(Failure::transient(message)));
            }
            tick = next_tick();
        }
        Poll::Pending
    })
    .await
}
