//! Cards that help to explain a curve: leads, what training rewards, another reward, episodes, slices by tag, answer
//! quality and retrieval sources.

mod buckets;
mod episodes;
mod leads;
mod retrieval;
mod slices;
mod stacks;
mod what_if;

pub use buckets::BucketsCard;
pub use episodes::EpisodesCard;
pub use leads::{AdvantagedCard, LeadsButton, LeadsCard, NoLeads, use_leads};
pub use retrieval::{RetrievalCard, Sources};
pub use slices::SlicesCard;
pub use what_if::WhatIfCard;

use leptos::prelude::*;

use super::App;
use crate::web::platform::time;

/// Long enough for a host's first call, or the user's first click, to reach the engine first.
const IDLE_MS: f64 = 500.0;

/// Whether cards that read a sample of the run's text may do so. They wait until the page is drawn; and
/// where the text would have to be downloaded, until the user asks.
pub fn use_text_access(app: App) -> RwSignal<bool> {
    let may_read = RwSignal::new(false);
    let is_text_at_hand = app.of_summary(|summary| !summary.is_text_remote && !summary.is_partial);
    Effect::new(move |_| {
        if is_text_at_hand.get() {
            app.spawn(async move {
                app.settled().await;
                time::sleep(IDLE_MS).await;
                may_read.try_set(true);
            });
        }
    });
    may_read
}
