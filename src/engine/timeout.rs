//! Gives up on work that has gone silent, however long work that keeps moving may take.

use std::future::poll_fn;
use std::task::Poll;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::failure::Failure;
use super::platform::Platform;

pub const POLL_TIMEOUT_SECONDS: u32 = 15;
/// Silence is counted in ticks and not by the clock, so that a busy engine or a sleeping laptop is no time-out.
const TICK_SECONDS: u32 = 5;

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
    poll_fn(|task| {
        if let Poll::Ready(outcome) = work.poll_unpin(task) {
            return Poll::Ready(outcome);
        }
        if tick.poll_unpin(task).is_pending() {
            silent_seconds = 0;
            return Poll::Pending;
        }
        loop {
            silent_seconds += TICK_SECONDS;
            if silent_seconds >= timeout_seconds {
                let message = format!("{subject} gave no answer for {timeout_seconds} seconds.");
                return Poll::Ready(Err(Failure::transient(message)));
            }
            tick = next_tick();
            if tick.poll_unpin(task).is_pending() {
                return Poll::Pending;
            }
        }
    })
    .await
}
