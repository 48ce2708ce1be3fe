//! The total reward of rollouts that have only components. TRL and ms-swift save no weights, but the
//! logged total is their weighted sum at every step, so the weights can be solved for.

use crate::import::part::Part;
use crate::import::{Fault, Options, paths};
use crate::import::{Guess, Subject};
use crate::run::{Point, Run, Split, ValueKind, logged};

/// Logged means are 32-bit floats.
const TOLERANCE: f64 = 2e-5;

/// The logged mean of each component at one step, and of the total.
type Equation = (Vec<f64>, f64);

pub fn settle(part: &mut Part, options: &Options) -> Result<(), Fault> {
    if !part.hints.lacks_total {
        return Ok(());
    }
    let run = &part.run;
    let is_column = |name: &&str| {
        [ValueKind::Component, ValueKind::Metric].iter().any(|&kind| run.values.find(kind, name).is_some())
    };
    let logged = run.scalars.names(Split::Train.key()).filter_map(|name| name.strip_prefix(logged::COMPONENT_PREFIX));
    let mut names: Vec<&str> = logged.collect();
    // The log tells reward functions from the user's own columns; without it, only their names do.
    if !names.iter().any(is_column) {
        names = run.values.names(ValueKind::Component).map(|(_, name)| name).collect();
    }
    let names: Vec<String> = names.into_iter().map(String::from).collect();
    if names.is_empty() {
        return Ok(());
    }
    let equations = equations(run, &names);
    let (fitted, reason) = match fit(&equations, names.len()) {
        Some(weights) => (weights, "The files hold no weights. These give the logged mean reward at every step."),
        None if equations.is_empty() => (
            vec![1.0; names.len()],
            "The files hold no weights and no logged means, so the total is an unweighted sum.",
        ),
        None => {
            (vec![1.0; names.len()], "The logged means do not settle the weights, so the total is an unweighted sum.")
        }
    };
    let spelt: Vec<String> = names.iter().zip(&fitted).map(|(name, weight)| format!("{name}={weight}")).collect();
    let guess = Guess::new(Subject::Weights, paths::folder_or_file(&part.path), &spelt.join(", "), reason, &[]);
    let chosen = part.decide(guess, options)?;
    let mut weights: Vec<(String, f64)> = names.into_iter().zip(fitted).collect();
    if chosen != spelt.join(", ") {
        override_weights(&chosen, &mut weights).map_err(Fault::Choice)?;
    }
    apply(&mut part.run, &weights)
}

fn override_weights(text: &str, weights: &mut [(String, f64)]) -> Result<(), String> {
    for pair in text.split([',', ';']).filter(|pair| !pair.trim().is_empty()) {
        let given =
            pair.rsplit_once('=').and_then(|(name, weight)| Some((name.trim(), weight.trim().parse::<f64>().ok()?)));
        let found = given
            .filter(|(_, weight)| weight.is_finite())
            .and_then(|(name, weight)| Some((weights.iter().position(|(known, _)| known == name)?, weight)));
        let names = || weights.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let (index, weight) =
            found.ok_or_else(|| format!("{:?} is no weight; write name=number for any of {}", pair.trim(), names()))?;
        weights[index].1 = weight;
    }
    Ok(())
}

fn curve(name: &str) -> String {
    format!("{}{name}", logged::COMPONENT_PREFIX)
}

fn equations(run: &Run, names: &[String]) -> Vec<Equation> {
    let curves: Vec<String> = names.iter().map(|name| curve(name)).collect();
    let totals = Split::BOTH
        .iter()
        .flat_map(|split| run.scalars.series(split.key(), logged::MEAN_REWARD).map(|point| (split.key(), point)));
    let equation = |(mode, Point { step, value })| {
        Some((curves.iter().map(|curve| run.scalars.get(mode, curve, step)).collect::<Option<_>>()?, value))
    };
    totals.filter_map(equation).collect()
}

/// The only weights that meet every equation, in as few digits as do.
fn fit(equations: &[Equation], count: usize) -> Option<Vec<f64>> {
    let is_exact = |weights: &Vec<f64>| {
        equations.iter().all(|(means, total)| (dot(means, weights) - total).abs() <= TOLERANCE * total.abs().max(1.0))
    };
    let ones = vec![1.0; count];
    if equations.is_empty() || is_exact(&ones) {
        return (!equations.is_empty()).then_some(ones);
    }
    // A component that never scored has any weight, and keeps 1.
    let scored: Vec<usize> = (0..count).filter(|&at| equations.iter().any(|(means, _)| means[at] != 0.0)).collect();
    let mut columns: Vec<Vec<f64>> =
        scored.iter().map(|&at| equations.iter().map(|(means, _)| means[at]).collect()).collect();
    columns.push(equations.iter().map(|(_, total)| *total).collect());
    // With no equation to spare, any numbers at all would fit.
    let solved = least_squares(columns).filter(|_| equations.len() > scored.len())?;
    let mut weights = ones;
    scored.into_iter().zip(solved).for_each(|(at, weight)| weights[at] = weight);
    let rounded = |digits| {
        weights.iter().map(|weight| (weight * 10_f64.powi(digits)).round() / 10_f64.powi(digits) + 0.0).collect()
    };
    (1..=7).map(rounded).find(is_exact)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The multiples of the other columns that come nearest to the last, by Gram-Schmidt. `None` when they
/// are not independent, as with two components that never vary.
fn least_squares(mut columns: Vec<Vec<f64>>) -> Option<Vec<f64>> {
    let count = columns.len() - 1;
    let sizes: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    let mut shares = vec![vec![0.0; count + 1]; count];
    for at in 0..count {
        let (done, later) = columns.split_at_mut(at + 1);
        let size = Some(dot(&done[at], &done[at])).filter(|&size| size > 1e-8 * sizes[at])?;
        for (column, share) in later.iter_mut().zip(&mut shares[at][at + 1..]) {
            *share = dot(&done[at], column) / size;
            column.iter_mut().zip(&done[at]).for_each(|(value, base)| *value -= *share * base);
        }
    }
    let mut solved = vec![0.0; count];
    for at in (0..count).rev() {
        solved[at] = shares[at][count] - dot(&shares[at][at + 1..count], &solved[at + 1..]);
    }
    Some(solved)
}

/// Weights the components and their curves, so that they add up to the total. Other columns become metrics.
fn apply(run: &mut Run, weights: &[(String, f64)]) -> Result<(), Fault> {
    let unweighted = std::mem::take(&mut run.values);
    for rollout in &mut run.rollouts {
        let (mut entries, mut total) = (Vec::new(), None);
        for (id, number) in unweighted.of(rollout) {
            let name = unweighted.name(id);
            let weighted = weights.iter().find(|(known, _)| known == name).map(|(_, weight)| weight * number);
            let kind = if weighted.is_some() { ValueKind::Component } else { ValueKind::Metric };
            entries.push((run.values.intern(kind, name)?, weighted.unwrap_or(number)));
            // As in TRL, a function that gave no score is left out of the sum.
            total = weighted.map(|weighted| weighted + total.unwrap_or(0.0)).or(total);
        }
        (rollout.values, rollout.reward) = (run.values.push(entries), total.filter(|total| total.is_finite()));
    }
    for (split, (name, weight)) in
        Split::BOTH.iter().flat_map(|split| weights.iter().map(move |weight| (split, weight)))
    {
        for point in run.scalars.remove(split.key(), &curve(name)) {
            run.scalars.set(split.key(), &curve(name), Point { value: point.value * weight, ..point })?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_fitted_only_when_they_are_exact_and_unique() {
        let mut equations = vec![(vec![0.5, 1.0], 0.6), (vec![0.25, 0.5], 0.3), (vec![1.0, 0.5], 0.9)];
        assert_eq!(fit(&equations, 2), Some(vec![0.8, 0.2]));
        assert_eq!(fit(&equations[1..], 2), None);
        assert_eq!(fit(&[equations[0].clone(), equations[1].clone(), equations[0].clone()], 2), None);
        equations[1].1 = 0.31;
        assert_eq!(fit(&equations, 2), None);
    }
}
