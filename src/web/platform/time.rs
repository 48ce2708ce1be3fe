//! Waiting, in the page.

use js_sys::Promise;
use wasm_bindgen_futures::JsFuture;

pub async fn sleep(duration_ms: f64) {
    wait(duration_ms, false).await;
}

/// Until the browser is about to draw. A hidden tab draws nothing, so the wait has an end of its own.
pub async fn next_frame() {
    wait(100.0, true).await;
}

async fn wait(duration_ms: f64, or_frame: bool) {
    let waited = Promise::new(&mut |resolve, _| {
        let Some(window) = web_sys::window() else { return };
        let _ = window.set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, duration_ms as i32);
        if or_frame {
            let _ = window.request_animation_frame(&resolve);
        }
    });
    let _never_rejects = JsFuture::from(waited).await;
}
