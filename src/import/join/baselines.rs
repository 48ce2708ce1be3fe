//! An evaluation with no steps, opened beside a training run, becomes a baseline of that run.

use crate::import::part::Part;
use crate::import::{Fault, Guess, Options, Subject, names};

pub fn attach_evaluations(runs: &mut Vec<Part>, options: &Options) -> Result<(), Fault> {
    if !runs.iter().any(is_training) {
        return Ok(());
    }
    let evaluations: Vec<Part> = runs.extract_if(.., |part| is_evaluation(part)).collect();
    for mut evaluation in evaluations {
        let (chosen, reason) = if is_named_as_trained(&evaluation.path) {
            ("run", "It has no steps, and is named as a model after training. Give it a step to add it to the run.")
        } else {
            ("baseline", "It has no steps, and was opened beside a training run.")
        };
        let guess = Guess::new(Subject::Evaluation, &evaluation.path, chosen, reason, &["baseline", "run"]);
        if evaluation.decide(guess, options)? != "baseline" {
            runs.push(evaluation);
            continue;
        }
        for trained in runs.iter_mut().filter(|part| is_training(part)) {
            trained.provenance.append(evaluation.provenance.clone());
            trained.run.notices.append(evaluation.run.notices.clone());
            trained.run.baselines.push(evaluation.run.clone());
        }
    }
    Ok(())
}

fn is_named_as_trained(path: &str) -> bool {
    let first_words = path.split('/').filter_map(|name| names::words(name).into_iter().next());
    let near_the_file: Vec<String> = first_words.rev().take(3).collect();
    near_the_file.iter().any(|word| ["final", "last", "best"].contains(&word.as_str()))
}

fn is_evaluation(part: &Part) -> bool {
    part.is_stepless && part.holds_only_checks()
}

fn is_training(part: &Part) -> bool {
    !part.is_stepless && (!part.run.scalars.is_empty() || part.run.rollouts.iter().any(|rollout| rollout.step > 0))
}
