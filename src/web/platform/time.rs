//! Waiting, in the page or in the worker.

use js_sys::{Function, Promise};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A hidden tab draws nothing, so a wait for a frame ends after this long.
const HIDDEN_FRAME_WAIT_MS: f64 = 100.0;
/// An iframe that is out of sight may draw nothing either. This leaves a busy machine time to draw.
const MAX_FRAME_WAIT_MS: f64 = 600.0;

pub async fn sleep(duration_ms: f64) {
    let mut timer = Timer(JsValue::UNDEFINED);
    until_called(|wake| timer.0 = call_after(wake, duration_ms)).await;
}

/// It is cleared when its wait is given up, since it would keep a removed viewer's whole memory alive.
struct Timer(JsValue);

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timer(&self.0);
    }
}

/// Until the browser is about to draw.
pub async fn next_frame() {
    until_called(|wake| {
        call_after(wake, if document().hidden() { HIDDEN_FRAME_WAIT_MS } else { MAX_FRAME_WAIT_MS });
        let _frame_id = window().request_animation_frame(wake);
    })
    .await;
}

#[wasm_bindgen]
extern "C" {
    /// The global one, since a worker has no window.
    #[wasm_bindgen(js_name = setTimeout)]
    fn call_after(function: &Function, duration_ms: f64) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timer(timer: &JsValue);
}

async fn until_called(mut schedule: impl FnMut(&Function)) {
    let _never_rejects = JsFuture::from(Promise::new(&mut |resolve, _| schedule(&resolve))).await;
}
