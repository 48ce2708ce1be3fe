//! What a sweep's verdict leaves out, or takes on trust.

use super::{MAX_LISTED, MAX_NAME_CHARS, keys_listed, point, setting_name};
use crate::analysis::sweep::progress::Reach;
use crate::analysis::sweep::ranking::{Outcome, Standing};
use crate::analysis::sweep::scores::{Source, TRAINING_WINDOW};
use crate::analysis::sweep::{Member, Sweep, TRAINING_REWARD};
use crate::base::figures::{count, counted};
use crate::report::listed;
use crate::run::excerpt;

const MAX_NAMES_CHARS: usize = 200;

pub(super) fn of(members: &[Member], sweep: &Sweep) -> Vec<String> {
    let mut caveats = grouping(sweep);
    caveats.extend(scoring(members, sweep));
    caveats.extend(seeds(sweep));
    let with_losses = members.iter().filter(|member| member.run.notices.has_losses());
    let names: Vec<&str> = with_losses.map(|member| member.name).collect();
    if !names.is_empty() {
        let runs = format!("{} ({})", counted(names.len(), "run"), excerpt(&names.join(", "), MAX_NAMES_CHARS));
        caveats.push(format!("Some records or files of {runs} could not be read. A run's own report says which."));
    }
    caveats
}

fn grouping(Sweep { grouping, .. }: &Sweep) -> Vec<String> {
    let mut caveats = Vec::new();
    if !grouping.unknown_keys.is_empty() {
        caveats.push(format!("No run's config has {}.", keys_listed(&grouping.unknown_keys)));
    }
    if !grouping.mixed_keys.is_empty() {
        caveats.push(format!(
            "Runs of one setting differ in {}, which counts as luck.",
            keys_listed(&grouping.mixed_keys)
        ));
    }
    caveats
}

fn scoring(members: &[Member], sweep: &Sweep) -> Vec<String> {
    let scores = &sweep.scores;
    let runs = |is_counted: &dyn Fn(usize) -> bool| (0..members.len()).filter(|&run| is_counted(run)).count();
    let of_all = |some: usize| format!("{} of {}", count(some), counted(members.len(), "run"));
    let mut caveats = Vec::new();
    if sweep.metric == TRAINING_REWARD {
        caveats.push(format!(
            "A score is the mean training reward of {TRAINING_WINDOW} steps. It says nothing of held-out questions, or of \
             settings that reward differently."
        ));
    }
    let is_told_elsewhere = |run: usize| {
        let progress = sweep.progress[run];
        progress.reach == Reach::FailedLaunch || progress.collapse.is_some() || members[run].failure.is_some()
    };
    let unscored = runs(&|run| sweep.score(run).is_none() && !is_told_elsewhere(run));
    if unscored > 0 && scores.at.is_some() {
        caveats.push(format!("Left out with no score at {}: {}.", point(sweep), counted(unscored, "run")));
    }
    let last_check = |run: usize| scores.runs[run].checks.last().map(|check| check.position);
    let going_on = runs(&|run| scores.at.is_some() && last_check(run) > scores.at);
    if going_on > 0 {
        caveats.push(format!("{} went on past {}, and the order may change later.", of_all(going_on), point(sweep)));
    }
    if scores.leaves_sets_out {
        let sets = listed(scores.sets.iter().map(|set| excerpt(set, MAX_NAME_CHARS)), MAX_LISTED);
        caveats.push(format!("Only the sets that the runs share count: {sets}."));
    }
    if let Some(questions) = scores.only_questions {
        caveats.push(format!("Only the questions that the runs share count: {}.", count(questions)));
    }
    let between = runs(&|run| sweep.score(run).is_some_and(|score| score.source == Source::BetweenChecks));
    if between > 0 {
        caveats.push(format!("For {}, the score is read off the line between two checks.", of_all(between)));
    }
    let scored = (0..members.len()).filter(|&run| sweep.score(run).is_some());
    let questions = || scored.clone().filter_map(|run| Some(members[run].judged?.verdict.questions)).filter(|&n| n > 0);
    if let (Some(fewest), Some(most)) = (questions().min(), questions().max())
        && fewest != most
        && scores.only_questions.is_none()
    {
        caveats.push(format!(
            "The runs were asked from {} to {} questions, so not all the same.",
            count(fewest),
            count(most)
        ));
    }
    caveats
}

fn seeds(sweep: &Sweep) -> Vec<String> {
    let ranking = &sweep.ranking;
    let mut caveats = Vec::new();
    let replicates: usize = ranking.settings.iter().map(|setting| setting.sample.replicates.len()).sum();
    if replicates < sweep.scores.runs.iter().filter(|run| run.score.is_ok()).count() {
        caveats.push("Runs of one setting that share a seed count as one.".into());
    }
    let mut from_first_behind =
        ranking.order.iter().skip_while(|&&at| ranking.settings[at].standing != Standing::Behind);
    if let Some(&tied) = from_first_behind.find(|&&at| ranking.settings[at].standing == Standing::Tied) {
        caveats.push(format!(
            "{} is tied despite its low mean, since its seeds are too few or too scattered to tell.",
            setting_name(sweep, tied)
        ));
    }
    if let Some(&best) = ranking.order.first()
        && ranking.outcome != Outcome::Undecided
        && ranking.settings[best].sample.replicates.len() == 1
    {
        caveats.push(format!("{} has one seed, and is taken to vary as the others do.", setting_name(sweep, best)));
    }
    caveats
}
