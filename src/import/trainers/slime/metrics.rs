//! slime's names for its metrics.

use crate::import::trainer::MetricNames;

pub const NAMES: MetricNames = MetricNames::NONE;
