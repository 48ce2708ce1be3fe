//! A run less its training rollouts, which are nearly all of its size. A sweep needs no more of it.

use crate::analysis::Analysis;
use crate::analysis::curves::{self, LengthUnit};
use crate::base::limits::Limit;
use crate::run::{Order, Rollout, Run, Split, ValueKind, logged};

/// Training's curves stay, as if they had been logged, and so do the findings that its rollouts gave. The text of
/// what is left cannot be read.
pub fn of(run: &Run, analysis: &Analysis) -> Result<(Run, Analysis), Limit> {
    let mut outline = Run {
        details: run.details.clone(),
        prompts: run.prompts.clone(),
        scalars: run.scalars.clone(),
        checkpoints: run.checkpoints.clone(),
        notices: run.notices.clone(),
        ..Run::default()
    };
    // In the same order, so that the analysis's ids of components still hold.
    let mut names: Vec<_> =
        [ValueKind::Component, ValueKind::Metric].into_iter().flat_map(|kind| run.values.names(kind)).collect();
    names.sort_unstable();
    for (id, name) in names {
        outline.values.intern(run.values.kind(id), name)?;
    }
    for rollout in run.rollouts.iter().filter(|rollout| rollout.split == Split::Eval) {
        let values = outline.values.push(run.values.of(rollout));
        outline.push(Rollout { values, ..rollout.clone() })?;
    }

    let mut training = Vec::new();
    if LengthUnit::of(run, &analysis.train) == LengthUnit::Tokens {
        training
            .push((logged::RESPONSE_LENGTH.into(), curves::points(&analysis.curves.train, |at| at.response_length)));
    }
    for (name, curve) in curves::component_curves(run, &analysis.train) {
        training.push((format!("{}{name}", logged::COMPONENT_PREFIX), curves::points(&curve, |at| at.mean_reward)));
    }
    for (name, points) in training {
        for point in points {
            outline.scalars.set(Split::Train.key(), &name, point)?;
        }
    }
    let mut analysis = analysis.clone();
    [analysis.train, analysis.eval] = Split::BOTH.map(|split| Order::new(&outline, split));
    Ok((outline, analysis))
}
