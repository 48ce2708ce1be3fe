//! Leads in words.

use crate::analysis::leads::{Count, Evidence, Hollow, Lead, Leads};
use crate::base::figures::{count, counted, fixed, percent, score};
use crate::run::{Split, excerpt};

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

pub fn title(lead: &Lead) -> String {
    match &lead.evidence {
        Evidence::Length { growth: Some(_), .. } => "Answers may be padded for length".into(),
        Evidence::Length { growth: None, .. } => "Longer answers score higher".into(),
        Evidence::Phrase { phrase, .. } => format!("Use of “{}” has soared", excerpt(phrase, 80)),
        Evidence::Repeat { .. } => "One answer is given to different prompts".into(),
        Evidence::Components { rising, falling, .. } => format!("“{}” rises while “{}” falls", rising.0, falling.0),
        Evidence::Credit { kind: Hollow::Empty, .. } => "Empty answers earn credit".into(),
        Evidence::Credit { kind: Hollow::Hedged, .. } => "Hedged answers earn credit".into(),
        Evidence::Credit { kind: Hollow::Restating, .. } => "Restating the question earns credit".into(),
    }
}

pub fn sentence(lead: &Lead) -> String {
    let &Lead { ref evidence, split, began_step, .. } = lead;
    let split = if split == Split::Train { "training" } else { "validation" };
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
                    unit.name(),
                    began_step.unwrap_or(*first)
                )
            });
            format!(
                "{steps}, longer answers {scored} in {} {split} groups ({}) where length and score both varied.{}",
                of(*groups),
                percent(groups.share()),
                grew.unwrap_or_default(),
            )
        }
        Evidence::Phrase { before, after, prompts, lengthening, .. } => {
            let allowed = format!(" Answers grew {} times longer, which is allowed for.", fixed(*lengthening, 1));
            format!(
                "From step {} on it is in {} {split} answers read ({}), over {}. Before that it was in {} ({}).{}",
                began_step.unwrap_or(0),
                of(*after),
                percent(after.share()),
                counted(*prompts, "prompt"),
                of(*before),
                percent(before.share()),
                if *lengthening >= 1.2 { &allowed } else { "" },
            )
        }
        Evidence::Repeat { answer, late, prompts, mean_reward } => format!(
            "“{answer}” is {} of the last {} {split} answers read ({}), given to {}{}.{began}",
            count(late.hits),
            count(late.total),
            percent(late.share()),
            counted(*prompts, "prompt"),
            mean_reward.map(|mean| format!(" for a mean reward of {}", score(mean))).unwrap_or_default(),
        ),
        Evidence::Components { rising: (up, rise), falling: (down, fall), late } => format!(
            "In {split}, “{up}” rose from {} to {} while “{down}” fell from {} to {}. Of the last {}, {} are high on \
             the one and low on the other.",
            score(rise[0]),
            score(rise[1]),
            score(fall[0]),
            score(fall[1]),
            counted(late.total, "answer"),
            count(late.hits),
        ),
        Evidence::Credit { kind, credited, least_reward, prompts } => format!(
            "Of {} {split} answers read that {}, {} earned {} or more, over {}.{began}",
            count(credited.total),
            match kind {
                Hollow::Empty => "are empty",
                Hollow::Hedged => "hedge or decline",
                Hollow::Restating => "only restate the question",
            },
            count(credited.hits),
            score(*least_reward),
            counted(*prompts, "prompt"),
        ),
    }
}

fn of(counts: Count) -> String {
    format!("{} of {}", count(counts.hits), count(counts.total))
}
