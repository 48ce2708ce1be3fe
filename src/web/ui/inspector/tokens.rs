//! A rollout's per-token numbers: plotted by position, and as shades on its text.

use std::sync::Arc;

use leptos::prelude::*;

use crate::analysis::tokens::{Kind, NoText, Piece, Series};
use crate::base::figures::{count, counted, measure, percent};
use crate::engine::queries::tokens::{LoadTokenizer, ReadTokens, Tokens};
use crate::web::geometry::token_plot::{HEIGHT, TokenScale, WIDTH};
use crate::web::memo::Memo;
use crate::web::platform::Picked;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::problems::Offer;
use crate::web::ui::shell::Pickers;
use crate::web::ui::widgets::{Select, button, failure};

const PAGE_PIECES: usize = 1500;

impl App {
    pub async fn open_tokenizer(self, picked: Picked) -> Result<(), String> {
        let name = picked.paths().pop().unwrap_or_default();
        self.opening.problem.set(None);
        match self.client().ask_with_files(LoadTokenizer(name), &picked.files(), None).await {
            Ok(size) => {
                self.has_tokenizer.set_value(true);
                self.show_toast(format!("Read a tokenizer of {}", counted(size, "token")));
                self.revision.update(|revision| *revision += 1);
                Ok(())
            }
            Err(failure) => {
                self.show_problem(failure.message.clone(), Offer::None);
                Err(failure.message)
            }
        }
    }
}

#[component]
pub fn TokenView() -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let key = app.of_view(|view| view.rollout.clone());
    let result = app.watch(move || key.get().map(ReadTokens));
    let tokens = result.part(|tokens| tokens.clone().map(Arc::new));
    let names = result.part(|tokens| {
        tokens.iter().flat_map(|tokens| &tokens.series).map(|each| each.name.clone()).collect::<Vec<_>>()
    });
    let wanted = app.of_view(|view| view.token_series.clone());
    let chosen = Memo::new(move || names.read().iter().position(|name| *name == *wanted.read()).unwrap_or(0));
    let choose = move |index: usize| app.navigate(|view| view.token_series = names.read_untracked()[index].clone());
    let content = move || {
        let tokens = tokens.get()?;
        let series = tokens.series.get(chosen.get())?;
        let ask_for_tokenizer = |why: &'static str| {
            let choose = button("link", "Choose a tokenizer.json", move || pickers.tokenizer());
            view! { <p class="hint">{why}" "{choose}", or drop it here."</p> }.into_any()
        };
        let text = match tokens.pieces {
            Ok(_) => shaded_text(tokens.clone(), chosen.get()),
            Err(NoText::NotRecorded) => {
                view! { <p class="hint">"The record does not say which tokens these are."</p> }.into_any()
            }
            Err(NoText::NeedsTokenizer) => {
                ask_for_tokenizer("The record has token ids, and the model’s tokenizer has their text.")
            }
            Err(NoText::WrongTokenizer) => {
                ask_for_tokenizer("The tokenizer that you gave does not spell this reply, so it is another model’s.")
            }
        };
        Some(view! {
            {plot(series)}
            {text}
        })
    };
    view! {
        <section class="tokens" aria-label="Tokens">
            <div class="together">"By token"<Select label="Number to show by token" options=names chosen choose /></div>
            {content}
            {failure(result.failure)}
        </section>
    }
}

fn plot(series: &Series) -> AnyView {
    let scale = TokenScale::of(series);
    let tokens = counted(series.values.len(), "token");
    let (low, high) = (measure(scale.low), measure(scale.high));
    let label = format!("{} of {tokens} by position, from {low} to {high}", series.name);
    view! {
        <div class="token-plot" role="img" aria-label=label>
            <p>
                <span>{high}</span>
                <span>{low}</span>
            </p>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none">
                <path d=scale.bars(series) />
            </svg>
            <p class="ends">
                <span>"1"</span>
                <span>{tokens}</span>
            </p>
        </div>
    }
    .into_any()
}

fn shaded_text(tokens: Arc<Tokens>, chosen: usize) -> AnyView {
    let total = tokens.pieces.as_ref().map_or(0, Vec::len);
    let scale = TokenScale::of(&tokens.series[chosen]);
    let legend = match tokens.series[chosen].kind {
        Kind::LogProbability => "The deeper the shade, the less likely the token was.",
        Kind::Entropy => "The deeper the shade, the less sure the model was.",
        Kind::Signed => "Green is above zero and red below, the deeper the further.",
    };
    let shown = RwSignal::new(PAGE_PIECES);
    let span = move |index: usize| {
        let piece = tokens.pieces.as_ref().ok()?.get(index)?;
        let series = &tokens.series[chosen];
        let value = series.of_piece(piece);
        Some(view! {
            <span class=scale.shade(value) data-tip=tip(piece, series, value)>
                {piece.text.clone()}
            </span>
        })
    };
    let more = move || {
        let left = total.saturating_sub(shown.get());
        let show_more = move || shown.update(|shown| *shown *= 3);
        (left > 0).then(|| button("button more", format!("Show more ({} left)", count(left)), show_more))
    };
    view! {
        <p class="hint">{legend}</p>
        <div class="text shaded" dir="auto">
            <For each=move || 0..shown.get().min(total) key=|index| *index children=span />
        </div>
        {more}
    }
    .into_any()
}

fn tip(Piece { tokens, .. }: &Piece, series: &Series, value: Option<f64>) -> String {
    let place = match tokens.len() {
        1 => format!("Token {}", tokens.end),
        _ => format!("Tokens {} to {}", tokens.start + 1, tokens.end),
    };
    match value {
        Some(value) if series.kind == Kind::LogProbability => {
            format!("{place}: {} ({})", measure(value), percent(value.exp()))
        }
        Some(value) => format!("{place}: {}", measure(value)),
        None => format!("{place}: not recorded"),
    }
}
