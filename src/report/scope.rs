//! Notes that say what a view covers, and what it leaves out.

use crate::analysis::buckets::Buckets;
use crate::analysis::retrieval::Retrieval;
use crate::base::figures::{count, counted, score};

/// For a run whose transcripts stay on its server until they are shown.
pub fn on_demand(unfetched_prompts: usize) -> String {
    let scores = match unfetched_prompts {
        0 => "Every rollout's total reward is loaded.".into(),
        prompts => format!(
            "Validation rewards are loaded. The rollouts of {} are fetched a prompt at a time, so training has only \
            its logged curves and its mean.",
            counted(prompts, "training prompt")
        ),
    };
    format!(
        "{scores} A transcript is fetched when it is shown, so search covers only the start of each prompt, and an \
        export has rewards but no replies."
    )
}

pub fn buckets(buckets: &Buckets) -> String {
    let inferred = if buckets.is_top_inferred { ", going by the highest score seen" } else { "" };
    let full = score(buckets.full_from);
    let wrong = score(buckets.wrong_up_to);
    format!("Fully correct is {full} or more{inferred}; wrong is {wrong} or less.")
}

pub fn retrieval(retrieval: &Retrieval) -> String {
    let mut note = "What became of the gold sources. Never retrieved points at search; retrieved and not cited points \
        at the answer."
        .to_string();
    if retrieval.read < retrieval.rollouts {
        note += &format!(" From {} of {} rollouts.", count(retrieval.read), count(retrieval.rollouts));
    }
    note
}

pub fn retrieval_bands(retrieval: &Retrieval) -> [&'static str; 3] {
    let retrieved = if retrieval.has_citations { "Retrieved, not cited" } else { "Retrieved (citations unknown)" };
    ["Cited", retrieved, "Never retrieved"]
}

pub const SUSPECTS_FROM_SAMPLE: &str =
    "Suspect references were sought in a sample of the answers, so some may be missed.";

pub fn prompts_without_text(prompts: usize) -> String {
    format!("Left out: {} whose text the run does not hold.", counted(prompts, "prompt"))
}
