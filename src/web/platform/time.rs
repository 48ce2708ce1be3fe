//! Waiting, in the page.

use js_sys::{Function, Promise};
use leptos::prelude::window;
use wasm_bindgen_futures::JsFuture;

/// A hidden tab draws nothing, so a wait for a frame ends after this long.
const MAX_FRAME_WAIT_MS: f64 = 100.0;

pub async fn sleep(duration_ms: f64) {
    until_called(|wake| call_after(wake, duration_ms)).await;
}

/// Until the browser is about to draw.
pub async fn next_frame() {
    until_called(|wake| {
        call_after(wake, MAX_FRAME_WAIT_MS);
        let _frame_id = window().request_animation_frame(wake);
    })
    .await;
}

fn call_after(function: &Function, duration_ms: f64) {
    let _timer_id = window().set_timeout_with_callback_and_timeout_and_arguments_0(function, duration_ms as i32);
}

async fn until_called(schedule: impl Fn(&Function)) {
    let _never_rejects = JsFuture::from(Promise::new(&mut |resolve, _| schedule(&resolve))).await;
}
