//! A W&B chart's CSV download: the x axis, then `<run> - <metric>` and its `__MIN` and `__MAX` for each line.

use super::counts_steps;
use crate::base::json::field;
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert, object};

pub fn detect(head: &Head) -> Option<Opened> {
    let (line_columns, mut axes): (Vec<&String>, Vec<&String>) =
        head.columns.iter().partition(|name| name.contains(" - "));
    axes.retain(|name| head.cells(name).next().is_some());
    let axis = *axes.iter().find(|name| counts_steps(name)).or(axes.first())?;
    let has_bands = line_columns.iter().any(|name| name.to_ascii_uppercase().ends_with("__MIN"));
    let is_chart = has_bands || (axes.len() == 1 && counts_steps(axis));
    let lines: Vec<Line> = line_columns.into_iter().filter_map(|column| Line::in_column(column)).collect();
    (is_chart && !lines.is_empty()).then(|| by_rows(head, Chart { axis: axis.clone(), lines }))
}

#[derive(Clone)]
struct Line {
    column: String,
    run: String,
    metric: String,
}

impl Line {
    /// `None` for the edge of a band, and for W&B's own counter.
    fn in_column(column: &str) -> Option<Self> {
        // A chart that groups its runs puts the grouping in front.
        let (run, metric) = column.strip_prefix("Name: ").unwrap_or(column).rsplit_once(" - ")?;
        let is_band = ["__MIN", "__MAX"].iter().any(|end| metric.to_ascii_uppercase().ends_with(end));
        if is_band || metric == "_step" {
            return None;
        }
        Some(Self { column: column.into(), run: run.into(), metric: metric.into() })
    }
}

#[derive(Clone)]
struct Chart {
    axis: String,
    lines: Vec<Line>,
}

impl Reader for Chart {
    fn begin(&mut self, _head: &Head, _sink: &mut Sink) -> Result<(), Fault> {
        let cause = format!(
            "its x axis is {:?}, not a step. Set the chart's x axis to the step and export it again",
            self.axis
        );
        if counts_steps(&self.axis) { Ok(()) } else { Err(Fault::Unusable(cause)) }
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let row = object(record)?;
        let position = convert::step(field(&row, &self.axis))?;
        for line in &self.lines {
            let Some(cell) = field(&row, &line.column) else { continue };
            sink.switch_to(&line.run)?;
            let trainers_step = field(&row, &format!("{} - train/global_step", line.run));
            let is_trls = ["train/reward", "eval/reward"].iter().any(|start| line.metric.starts_with(start));
            if is_trls && trainers_step.is_none() && self.axis.eq_ignore_ascii_case("step") {
                let advice = "For TRL, W&B's Step is its own counter. Export with train/global_step as the x axis.";
                sink.part.notice(None, advice);
            }
            match convert::number(&line.metric, cell) {
                Ok(Some(value)) => {
                    sink.part.log(&line.metric, convert::step(trainers_step).unwrap_or(position), value)?
                }
                Ok(None) => {}
                Err(cause) => sink.part.skip(record.place.line, &cause),
            }
        }
        Ok(())
    }
}
