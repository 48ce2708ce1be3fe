//! Which attempts count, of a run that was resumed or launched again.
//!
//! A resume goes back to a checkpoint, and what came after that checkpoint no longer holds. A launch starts from the
//! beginning, so only one launch can be shown.

use super::part::Part;
use super::{Fault, Guess, Options, Subject, restarts};
use crate::run::Step;

/// The training steps of one process.
#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    pub first_step: Step,
    pub last_step: Step,
    /// The steps between its first two entries; 1 if it has one.
    pub interval: Step,
}

impl Attempt {
    /// Given the steps that it logged, in their order.
    pub fn of(mut steps: impl DoubleEndedIterator<Item = Step>) -> Option<Self> {
        let first_step = steps.next()?;
        let second = steps.next();
        let interval = second.map_or(1, |second| second.saturating_sub(first_step).max(1));
        Some(Self { first_step, last_step: steps.next_back().or(second).unwrap_or(first_step), interval })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    /// It is the last of the launch that is shown.
    Last,
    /// It was resumed from this step.
    ResumedFrom(Step),
    OtherLaunch,
}

impl Fate {
    pub fn keeps(self, step: Step) -> bool {
        match self {
            Self::Last => true,
            Self::ResumedFrom(first_redone) => step < first_redone,
            Self::OtherLaunch => false,
        }
    }
}

/// The fate of each attempt, given in the order in which they ran. `part` is told of restarts, and of the guess.
pub fn settle(attempts: &[Attempt], part: &mut Part, options: &Options) -> Result<Vec<Fate>, Fault> {
    let mut launches: Vec<std::ops::Range<usize>> = Vec::new();
    let first_logged_step = attempts.iter().map(|attempt| attempt.interval).max().unwrap_or(1);
    for (position, attempt) in attempts.iter().enumerate() {
        match launches.last_mut() {
            Some(launch) if attempt.first_step > attempts[launch.start].first_step.min(first_logged_step) => {
                launch.end += 1
            }
            _ => launches.push(position..position + 1),
        }
    }
    let last_steps: Vec<Step> = launches.iter().map(|launch| attempts[launch.end - 1].last_step).collect();
    let mut fates = vec![Fate::OtherLaunch; attempts.len()];
    let Some(shown) = launches.get(choose_launch(&last_steps, part, options)?) else { return Ok(fates) };

    let mut fate = Fate::Last;
    for position in shown.clone().rev() {
        let Attempt { first_step, last_step, .. } = attempts[position];
        fates[position] = fate;
        if let Fate::ResumedFrom(first_redone) = fate
            && first_redone <= last_step
            && !part.run.restarts.contains(&first_redone)
        {
            part.run.restarts.push(first_redone);
            part.notice(None, restarts::message(first_redone));
        }
        if fate.keeps(first_step) {
            fate = Fate::ResumedFrom(first_step);
        }
    }
    Ok(fates)
}

/// The latest, unless it died early and an earlier one did not.
fn choose_launch(last_steps: &[Step], part: &mut Part, options: &Options) -> Result<usize, Fault> {
    if last_steps.len() < 2 {
        return Ok(0);
    }
    let furthest = last_steps.iter().copied().max().unwrap_or(0);
    let latest = last_steps.iter().rposition(|&last| last >= furthest.div_ceil(2)).unwrap_or(0);
    let numbers: Vec<String> = (1..=last_steps.len()).map(|number| number.to_string()).collect();
    let choices: Vec<&str> = numbers.iter().map(String::as_str).collect();
    let ends: Vec<String> = last_steps.iter().map(Step::to_string).collect();
    let reason = format!(
        "Training starts from the beginning {} times, and gets to steps {}. The latest launch that got half as far as \
         any other is shown.",
        last_steps.len(),
        ends.join(", ")
    );
    let guess = Guess::new(Subject::Launch, &part.path, choices[latest], &reason, &choices);
    let chosen = part.decide(guess, options)?;
    Ok(choices.iter().position(|number| *number == chosen).unwrap_or(latest))
}

#[cfg(test)]
mod tests {
    use super::Fate::{Last, OtherLaunch, ResumedFrom};
    use super::*;

    fn fates(spans: &[(Step, Step)]) -> Vec<Fate> {
        let attempts: Vec<_> = spans.iter().filter_map(|&(first, last)| Attempt::of(first..=last)).collect();
        settle(&attempts, &mut Part::new("log"), &Options::default()).unwrap()
    }

    #[test]
    fn a_resume_ends_every_earlier_attempt_at_its_first_step() {
        assert_eq!(fates(&[(1, 60), (51, 70), (41, 45)]), [ResumedFrom(41), ResumedFrom(41), Last]);
        assert_eq!(fates(&[(51, 60), (51, 70)]), [ResumedFrom(51), Last]);
    }

    #[test]
    fn a_launch_that_died_early_does_not_hide_one_that_did_not() {
        assert_eq!(fates(&[(1, 50), (1, 50)]), [OtherLaunch, Last]);
        assert_eq!(fates(&[(1, 30), (21, 50), (1, 3)]), [ResumedFrom(21), Last, OtherLaunch]);
    }
}
