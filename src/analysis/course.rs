//! How training reward went, which is all that can be said of a run with no validation.

use super::collapse::Collapse;
use super::curves::Scale;
use super::trend::{CLEAR_Z_SCORE, MIN_POINTS, Trend};
use crate::run::Point;

/// A smaller change, as a share of the scale, is not worth a headline.
const MIN_CHANGE: f64 = 0.02;
/// A rise has stalled when its second half surely added under this share of it.
const MAX_SHARE_OF_RISE: f64 = 0.25;
/// The standard errors in about a 95% bound.
const BOUND_ERRORS: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Course {
    pub direction: Direction,
    pub trend: Trend,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Rose,
    RoseThenStalled,
    Stalled,
    Fell,
    Collapsed(Collapse),
}

/// `None` for a curve that is too short to judge.
pub fn of(rewards: &[Point], collapse: Option<Collapse>, scale: Scale) -> Option<Course> {
    if rewards.len() < MIN_POINTS {
        return None;
    }
    let trend = Trend::of(rewards)?;
    let min_change = MIN_CHANGE * scale.unit();
    let second_half = Trend::of(&rewards[rewards.len() / 2..])?;
    let has_stalled = second_half.z_score < CLEAR_Z_SCORE
        && second_half.rise + BOUND_ERRORS * second_half.rise_error < MAX_SHARE_OF_RISE * (trend.end - trend.start);
    let direction = match collapse {
        Some(collapse) => Direction::Collapsed(collapse),
        None if trend.rises(min_change) && has_stalled => Direction::RoseThenStalled,
        None if trend.rises(min_change) => Direction::Rose,
        None if trend.falls(min_change) => Direction::Fell,
        None => Direction::Stalled,
    };
    Some(Course { direction, trend })
}
