//! A long episode in outline: a line for each of the model's turns, which jumps to it.

use leptos::prelude::*;

use crate::base::figures::{counted, score};
use crate::run::episode::OutlineTurn;
use crate::web::ui::widgets::{RowList, pill};

/// A shorter episode can be taken in at a glance.
const MIN_TURNS: usize = 4;

/// `jump` is given the index of a turn within the reply.
pub fn outline(turns: Vec<OutlineTurn>, jump: Callback<usize>) -> AnyView {
    let total = turns.len();
    if total < MIN_TURNS {
        return ().into_any();
    }
    let calls: usize = turns.iter().map(|turn| turn.tools.len()).sum();
    let errors: usize = turns.iter().map(|turn| turn.tool_errors).sum();
    let title = [counted(total, "turn"), counted(calls, "tool call"), counted(errors, "tool error")].join(" · ");
    let turns = StoredValue::new(turns);
    let current = RwSignal::new(None);
    let content = Callback::new(move |index: usize| turns.read_value().get(index).map(|turn| cells(index, turn)));
    let open = move |index: usize| {
        current.set(Some(index));
        jump.run(turns.read_value()[index].index);
    };
    view! {
        <nav class="outline" aria-label="Outline of turns">
            <details open>
                <summary>{title}</summary>
                <RowList total rows=RwSignal::new(0..total.min(MIN_TURNS)) content current open />
            </details>
        </nav>
    }
    .into_any()
}

fn cells(index: usize, turn: &OutlineTurn) -> AnyView {
    view! {
        <span class="muted">{index + 1}</span>
        <span dir="auto">
            <code>{turn.tools.join(", ")}</code>
            " "
            <span class="muted">{turn.words.clone()}</span>
        </span>
        <span>{(turn.tool_errors > 0).then(|| pill("bad", "error"))}</span>
        <span class="figure">{turn.reward.map(score)}</span>
    }
    .into_any()
}
