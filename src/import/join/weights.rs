//! Gives a total reward to rollouts that have only components. Where a trainer saves no weights, its logged total
//! is still their weighted sum at every step, so the weights can be solved for.

use crate::import::part::Part;
use crate::import::{Fault, Guess, Options, Subject, paths};
use crate::run::{Point, Run, Split, ValueKind, logged};

/// Logged means are 32-bit floats.
const TOLERANCE: f64 = 2e-5;

/// The logged means at one step.
#[derive(Clone)]
struct Equation {
    components: Vec<f64>,
    total: f64,
}

struct Weight {
    component: String,
    factor: f64,
}

pub fn add_totals(part: &mut Part, options: &Options) -> Result<(), Fault> {
    let names = component_names(&part.run);
    if names.is_empty() {
        return Ok(());
    }
    let equations = equations(&part.run, &names);
    let fitted = fit(&equations, names.len());
    let reason = match fitted {
        Some(_) => "The files hold no weights. These give the logged mean reward at every step.",
        None if equations.is_empty() => {
            "The files hold no weights and no logged means, so the total is an unweighted sum."
        }
        None => "The logged means do not settle the weights, so the total is an unweighted sum.",
    };
    let factors = fitted.unwrap_or_else(|| vec![1.0; names.len()]);
    let mut weights: Vec<Weight> =
        names.into_iter().zip(factors).map(|(component, factor)| Weight { component, factor }).collect();
    let pairs: Vec<String> = weights.iter().map(|weight| format!("{}={}", weight.component, weight.factor)).collect();
    let guessed = pairs.join(", ");
    let guess = Guess::new(Subject::Weights, paths::folder_or_dot(&part.path), &guessed, reason, &[]);
    let chosen = part.decide(guess, options)?;
    if chosen != guessed {
        override_weights(&chosen, &mut weights).map_err(Fault::Choice)?;
    }
    apply(&mut part.run, &weights)
}

/// The log tells reward functions from the user's own columns; without it, only their names do.
fn component_names(run: &Run) -> Vec<String> {
    let is_column = |name: &String| {
        [ValueKind::Component, ValueKind::Metric].iter().any(|&kind| run.values.find(kind, name).is_some())
    };
    let curves = run.scalars.names(Split::Train.key());
    let in_log: Vec<String> =
        curves.filter_map(|name| name.strip_prefix(logged::COMPONENT_PREFIX)).map(String::from).collect();
    if in_log.iter().any(is_column) {
        return in_log;
    }
    run.values.names(ValueKind::Component).map(|(_, name)| name.into()).collect()
}

fn override_weights(text: &str, weights: &mut [Weight]) -> Result<(), String> {
    for pair in text.split([',', ';']).map(str::trim).filter(|pair| !pair.is_empty()) {
        if let Some((name, factor)) = pair.rsplit_once('=')
            && let Ok(factor) = factor.trim().parse::<f64>()
            && factor.is_finite()
            && let Some(weight) = weights.iter_mut().find(|weight| weight.component == name.trim())
        {
            weight.factor = factor;
        } else {
            let names: Vec<&str> = weights.iter().map(|weight| weight.component.as_str()).collect();
            return Err(format!("{pair:?} is no weight; write name=number for any of {}", names.join(", ")));
        }
    }
    Ok(())
}

fn curve_name(component: &str) -> String {
    format!("{}{component}", logged::COMPONENT_PREFIX)
}

/// One for each step at which the total and every component were logged.
fn equations(run: &Run, names: &[String]) -> Vec<Equation> {
    let curves: Vec<String> = names.iter().map(|name| curve_name(name)).collect();
    let mut equations = Vec::new();
    for mode in Split::BOTH.map(Split::key) {
        for total in run.scalars.series(mode, logged::MEAN_REWARD) {
            if let Some(components) = curves.iter().map(|curve| run.scalars.get(mode, curve, total.step)).collect() {
                equations.push(Equation { components, total: total.value });
            }
        }
    }
    equations
}

/// The only weights that meet every equation, in as few digits as do.
fn fit(equations: &[Equation], count: usize) -> Option<Vec<f64>> {
    if equations.is_empty() {
        return None;
    }
    let is_exact = |weights: &Vec<f64>| {
        equations.iter().all(|Equation { components, total }| {
            (dot(components, weights) - total).abs() <= TOLERANCE * total.abs().max(1.0)
        })
    };
    let mut weights = vec![1.0; count];
    if is_exact(&weights) {
        return Some(weights);
    }
    // A component that never scored has any weight, and keeps 1.
    let column = |at: usize| -> Vec<f64> { equations.iter().map(|equation| equation.components[at]).collect() };
    let scored: Vec<usize> = (0..count).filter(|&at| column(at).iter().any(|&mean| mean != 0.0)).collect();
    // With no equation to spare, any numbers at all would fit.
    if equations.len() <= scored.len() {
        return None;
    }
    let mut columns: Vec<Vec<f64>> = scored.iter().map(|&at| column(at)).collect();
    columns.push(equations.iter().map(|equation| equation.total).collect());
    for (at, weight) in scored.into_iter().zip(least_squares(columns)?) {
        weights[at] = weight;
    }
    let rounded = |digits| {
        let scale = 10_f64.powi(digits);
        // Adding zero turns -0 into 0.
        weights.iter().map(|weight| (weight * scale).round() / scale + 0.0).collect()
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
    let squared_norms: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    let mut projections = vec![vec![0.0; count + 1]; count];
    for at in 0..count {
        let (done, later) = columns.split_at_mut(at + 1);
        let squared_norm = dot(&done[at], &done[at]);
        let is_independent = squared_norm > 1e-8 * squared_norms[at];
        if !is_independent {
            return None;
        }
        for (column, projection) in later.iter_mut().zip(&mut projections[at][at + 1..]) {
            *projection = dot(&done[at], column) / squared_norm;
            for (value, base) in column.iter_mut().zip(&done[at]) {
                *value -= *projection * base;
            }
        }
    }
    let mut solved = vec![0.0; count];
    for at in (0..count).rev() {
        solved[at] = projections[at][count] - dot(&projections[at][at + 1..count], &solved[at + 1..]);
    }
    Some(solved)
}

/// Weights the components and their curves, so that they add up to the total. Other columns become metrics.
fn apply(run: &mut Run, weights: &[Weight]) -> Result<(), Fault> {
    let unweighted = std::mem::take(&mut run.values);
    for rollout in &mut run.rollouts {
        let mut entries = Vec::new();
        // A reward function that gave no score is left out of the sum, as the trainer leaves it out.
        let mut total: Option<f64> = None;
        for (id, number) in unweighted.of(rollout) {
            let name = unweighted.name(id);
            if let Some(weight) = weights.iter().find(|weight| weight.component == name) {
                entries.push((run.values.intern(ValueKind::Component, name)?, weight.factor * number));
                *total.get_or_insert(0.0) += weight.factor * number;
            } else {
                entries.push((run.values.intern(ValueKind::Metric, name)?, number));
            }
        }
        rollout.values = run.values.push(entries);
        rollout.reward = total.filter(|total| total.is_finite());
    }
    for mode in Split::BOTH.map(Split::key) {
        for weight in weights {
            let curve = curve_name(&weight.component);
            for point in run.scalars.remove(mode, &curve) {
                run.scalars.set(mode, &curve, Point { value: point.value * weight.factor, ..point })?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_fitted_only_when_they_are_exact_and_unique() {
        let equation = |a, b, total| Equation { components: vec![a, b], total };
        let mut equations = vec![equation(0.5, 1.0, 0.6), equation(0.25, 0.5, 0.3), equation(1.0, 0.5, 0.9)];
        assert_eq!(fit(&equations, 2), Some(vec![0.8, 0.2]));
        assert_eq!(fit(&equations[1..], 2), None);
        assert_eq!(fit(&[equations[0].clone(), equations[1].clone(), equations[0].clone()], 2), None);
        equations[1].total = 0.31;
        assert_eq!(fit(&equations, 2), None);
    }
}
