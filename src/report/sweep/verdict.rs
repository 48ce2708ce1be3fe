//! The answer that heads a sweep.

use super::{MAX_LISTED, basis, figure, in_words, metric, point, setting_name};
use crate::analysis::estimate::Noise;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::ranking::{Outcome, SeedsNeeded, Standing};
use crate::analysis::sweep::scores::Unscored;
use crate::analysis::sweep::{Sweep, TRAINING_REWARD};
use crate::report::{Tone, listed};

pub struct Wording {
    pub headline: String,
    pub advice: String,
    pub tone: Tone,
}

pub fn wording(sweep: &Sweep) -> Wording {
    let mut wording = of_scored_settings(sweep);
    let scored = sweep.ranking.order.len();
    match sweep.ranking.settings.len() - scored {
        _ if scored < 2 => {}
        0 => {}
        1 => wording.advice += " There is no score for one setting.",
        unscored => wording.advice += &format!(" There is no score for {} settings.", in_words(unscored)),
    }
    wording
}

fn of_scored_settings(sweep: &Sweep) -> Wording {
    let ranking = &sweep.ranking;
    let neutral = |headline: String, advice: String| Wording { headline, advice, tone: Tone::Neutral };
    match (ranking.outcome, &ranking.order[..]) {
        (_, []) => neutral(
            "No run has a score to compare".into(),
            format!("No run has {} at {}. Choose another metric or step.", metric(sweep), point(sweep)),
        ),
        (_, &[only]) if ranking.settings.len() == 1 => neutral(
            "These runs are all of one setting".into(),
            format!("{} If they differ in more than a seed, group them by that.", scores(sweep, only)),
        ),
        (_, &[only]) => neutral(
            "The settings cannot be compared".into(),
            format!("Only {} has a score at {}. {}", setting_name(sweep, only), point(sweep), why_unscored(sweep)),
        ),
        (Outcome::Winner, &[best, next, ..]) => winner(sweep, best, next),
        (Outcome::Tie, &[best, ..]) => tie(sweep, best),
        (Outcome::Undecided, &[best, next, ..]) => undecided(sweep, best, next),
    }
}

fn why_unscored(sweep: &Sweep) -> String {
    match sweep.scores.usual_lack() {
        Some(Unscored::OtherSets) => "The others were validated on other sets.".into(),
        Some(Unscored::OtherQuestions) => "The others were asked other questions.".into(),
        Some(Unscored::NoRuler) => format!("The others did not log their {} from the start.", sweep.axis.key()),
        Some(Unscored::StoppedBefore | Unscored::NoCheckNear) if sweep.axis != Axis::Steps => {
            format!("The runs have too few checks to be lined up by {}. Compare them by steps.", sweep.axis.key())
        }
        Some(Unscored::StoppedBefore | Unscored::NoCheckNear) => "The others were not checked there.".into(),
        Some(Unscored::NoChecks) | None => format!("The others have no {}.", metric(sweep)),
    }
}

fn mean(sweep: &Sweep, setting: usize) -> f64 {
    sweep.ranking.settings[setting].mean.unwrap_or(f64::NAN)
}

/// "lr 3e-6 scores 0.310 in “acc” at step 300."
fn scores(sweep: &Sweep, setting: usize) -> String {
    format!("{} scores {} in {}.", setting_name(sweep, setting), figure(mean(sweep, setting)), basis(sweep))
}

fn deviation(noise: Option<Noise>) -> String {
    figure(noise.map_or(f64::NAN, |noise| noise.variance.sqrt()))
}

fn runner_up(sweep: &Sweep, next: usize) -> String {
    format!("{} is next, with {}.", setting_name(sweep, next), figure(mean(sweep, next)))
}

fn winner(sweep: &Sweep, best: usize, next: usize) -> Wording {
    let rivals = sweep.ranking.order.len() - 1;
    let beaten = match rivals {
        1 => setting_name(sweep, next),
        _ if rivals + 1 == sweep.ranking.settings.len() => format!("the other {}", in_words(rivals)),
        _ => format!("the other {} that have a score", in_words(rivals)),
    };
    let on = if sweep.metric == TRAINING_REWARD { " in training reward" } else { "" };
    let when = if sweep.scores.is_early() { format!(" early on, at {}", point(sweep)) } else { String::new() };
    Wording {
        headline: format!("{} beats {beaten}{on}{when}", setting_name(sweep, best)),
        advice: format!(
            "{} {} A seed moves a score by about {}, too little to explain that.",
            scores(sweep, best),
            runner_up(sweep, next),
            deviation(sweep.ranking.luck)
        ),
        tone: Tone::Good,
    }
}

fn tie(sweep: &Sweep, best: usize) -> Wording {
    let ranking = &sweep.ranking;
    let is_tied = |setting: &usize| ranking.settings[*setting].standing == Standing::Tied;
    let rivals: Vec<usize> = ranking.order[1..].iter().copied().filter(is_tied).collect();
    if rivals.is_empty() {
        let advice = format!("{} That leaves out a collapse of one of its runs.", scores(sweep, best));
        return Wording { headline: "No setting is shown to be best".into(), advice, tone: Tone::Warning };
    }
    let names = listed(rivals.iter().map(|&rival| setting_name(sweep, rival)), MAX_LISTED);
    let leader = &ranking.settings[best];
    let higher = rivals.iter().copied().find(|&rival| mean(sweep, rival) > mean(sweep, best));
    let why = match higher {
        Some(rival) => {
            format!("{} scores more, but had a collapse that its score leaves out", setting_name(sweep, rival))
        }
        None if leader.sample.has_collapse() => format!("It had a collapse, so it is not shown to beat {names}"),
        None if leader.noise != ranking.luck => {
            format!("Its own seeds scatter by about {}, so it is not shown to beat {names}", deviation(leader.noise))
        }
        None => {
            format!("A seed moves a score by about {}, so it is not shown to beat {names}", deviation(ranking.luck))
        }
    };
    let next = match ranking.seeds_needed {
        _ if higher.is_some() || leader.sample.has_collapse() => "More seeds would tell how often that happens.".into(),
        Some(SeedsNeeded { seeds, rival }) if rivals == [rival] => {
            format!("About {} seeds each would tell.", in_words(seeds))
        }
        Some(SeedsNeeded { seeds, rival }) => {
            format!("About {} seeds each would tell it from {}.", in_words(seeds), setting_name(sweep, rival))
        }
        None => "Even 30 seeds each would be unlikely to tell them apart.".into(),
    };
    Wording {
        headline: format!("No setting is shown to be best: {} are tied", in_words(rivals.len() + 1)),
        advice: format!("{} {why}. {next}", scores(sweep, best)),
        tone: Tone::Neutral,
    }
}

fn undecided(sweep: &Sweep, best: usize, next: usize) -> Wording {
    let has_one_seed_each = sweep.ranking.settings.iter().all(|setting| setting.sample.replicates.len() <= 1);
    let are_evaluations = sweep.progress.iter().all(|progress| progress.last_step.unwrap_or(0) == 0);
    let why = if has_one_seed_each && are_evaluations {
        "Each was evaluated once. Compare two of them, to test their gap question by question."
    } else if has_one_seed_each {
        "With one seed each, the order may be luck alone. Train the leaders again with other seeds."
    } else {
        "No setting has two healthy seeds that score differently, so the luck of a seed is unknown."
    };
    let leads = if mean(sweep, best) == mean(sweep, next) {
        format!("{} and {} are level", setting_name(sweep, best), setting_name(sweep, next))
    } else {
        format!("{} ranks first", setting_name(sweep, best))
    };
    Wording {
        headline: format!("{leads}, but luck cannot be told from effect"),
        advice: format!("{} {} {why}", scores(sweep, best), runner_up(sweep, next)),
        tone: Tone::Neutral,
    }
}
