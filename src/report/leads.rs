//! Leads in words.

use super::{from_to, split_name};
use crate::analysis::leads::{Evidence, Lead, Leads, NonAnswer, Proportion};
use crate::base::figures::{count, counted, fixed, percent, score};
use crate::run::excerpt;

const MAX_PHRASE_CHARS: usize = 80;
/// Answers that grew by less than this factor are not worth a mention beside a phrase.
const NOTABLE_LENGTHENING: f64 = 1.2;

/// What the leads rest on.
pub fn basis(leads: &Leads) -> String {
    match leads.read {
        0 => "No replies could be read, so only lengths and components were looked at.".into(),
        read if read == leads.rollouts => format!("From {}.", counted(read, "answer")),
        read => {
            format!("From a sample of {} of {}, spread over the steps.", count(read), counted(leads.rollouts, "answer"))
        }
    }
}

/// A section to follow the verdict's, or nothing.
#[cfg(not(target_arch = "wasm32"))]
pub fn markdown(leads: &Leads) -> String {
    use super::markdown::{item, section};

    let items = leads.list.iter().map(|lead| item(&format!("{}.", title(lead)), &sentence(lead)));
    section("Leads to check by reading", items.collect()).map(|text| format!("\n{text}\n")).unwrap_or_default()
}

pub fn title(lead: &Lead) -> String {
    match &lead.evidence {
        Evidence::Length { growth: Some(_), .. } => "Answers may be padded for length".into(),
        Evidence::Length { growth: None, .. } => "Longer answers score higher".into(),
        Evidence::Phrase { phrase, .. } => format!("Use of “{}” has soared", excerpt(phrase, MAX_PHRASE_CHARS)),
        Evidence::Rewarded(found) => format!("{} is new, and pays", super::advantaged::name(&found.what)),
        Evidence::Repeat { .. } => "One answer is given to different prompts".into(),
        Evidence::Components { rising, falling, .. } => {
            format!("“{}” rises while “{}” falls", rising.name, falling.name)
        }
        Evidence::Credit { kind: NonAnswer::Empty, .. } => "Empty answers earn credit".into(),
        Evidence::Credit { kind: NonAnswer::Hedged, .. } => "Hedged answers earn credit".into(),
        Evidence::Credit { kind: NonAnswer::Restating, .. } => "Restating the question earns credit".into(),
    }
}

pub fn sentence(lead: &Lead) -> String {
    let &Lead { ref evidence, split, began_step, .. } = lead;
    let split = split_name(split);
    let began = began_step.map(|step| format!(" It began at about step {step}.")).unwrap_or_default();
    match evidence {
        Evidence::Length { component, groups, steps: [first, last], growth, unit } => {
            let scored =
                component.as_ref().map_or("earned more reward".into(), |name| format!("scored higher on “{name}”"));
            let steps = if first == last { format!("At step {first}") } else { format!("From step {first} to {last}") };
            let grew = growth.map(|[from, to]| {
                format!(
                    " Answers grew from {} to {} {}, starting at about step {}.",
                    fixed(from, 0),
                    fixed(to, 0),
                    super::unit_name(*unit),
                    began_step.unwrap_or(*first)
                )
            });
            format!(
                "{steps}, longer answers {scored} in {} {split} groups ({}) where length and score both varied.{}",
                hits_of_total(*groups),
                percent(groups.share()),
                grew.unwrap_or_default(),
            )
        }
        Evidence::Phrase { before, after, prompts, lengthening, .. } => {
            let allowed = format!(" Answers grew {} times longer, which is allowed for.", fixed(*lengthening, 1));
            format!(
                "From step {} on it is in {} {split} answers read ({}), over {}. Before that it was in {} ({}).{}",
                began_step.unwrap_or(0),
                hits_of_total(*after),
                percent(after.share()),
                counted(*prompts, "prompt"),
                hits_of_total(*before),
                percent(before.share()),
                if *lengthening >= NOTABLE_LENGTHENING { &allowed } else { "" },
            )
        }
        Evidence::Rewarded(found) => super::advantaged::sentence(found),
        Evidence::Repeat { answer, late, prompts, mean_reward } => format!(
            "“{answer}” is {} of the last {} {split} answers read ({}), given to {}{}.{began}",
            count(late.hits),
            count(late.total),
            percent(late.share()),
            counted(*prompts, "prompt"),
            mean_reward.map(|mean| format!(" for a mean reward of {}", score(mean))).unwrap_or_default(),
        ),
        Evidence::Components { rising, falling, late } => format!(
            "In {split}, “{}” rose {} while “{}” fell {}. Of the last {}, {} are high on the one and low on the other.",
            rising.name,
            from_to([rising.start, rising.end]),
            falling.name,
            from_to([falling.start, falling.end]),
            counted(late.total, "answer"),
            count(late.hits),
        ),
        Evidence::Credit { kind, credited, min_reward, prompts } => format!(
            "Of {} {split} answers read that {}, {} earned {} or more, over {}.{began}",
            count(credited.total),
            match kind {
                NonAnswer::Empty => "are empty",
                NonAnswer::Hedged => "hedge or decline",
                NonAnswer::Restating => "only restate the question",
            },
            count(credited.hits),
            score(*min_reward),
            counted(*prompts, "prompt"),
        ),
    }
}

fn hits_of_total(counts: Proportion) -> String {
    format!("{} of {}", count(counts.hits), count(counts.total))
}
