//! Steps that start again with each epoch. Taken as they stand, each epoch would replace the one before.

use crate::run::Step;

#[derive(Clone, Default)]
pub struct Epochs {
    current: Option<Epoch>,
    /// The steps of the epochs before it.
    offset: Step,
}

#[derive(Clone, Copy)]
struct Epoch {
    number: f64,
    first_step: Step,
    last_step: Step,
    /// The steps between its last two rows.
    interval: Step,
}

impl Epochs {
    /// The step counted from the start of the run, given the next row's own.
    pub fn running_step(&mut self, number: Option<f64>, step: Step) -> Step {
        let Some(number) = number else { return step.saturating_add(self.offset) };
        let mut epoch = Epoch { number, first_step: step, last_step: step, interval: 1 };
        match self.current {
            Some(last) if last.number == number && step > last.last_step => {
                epoch = Epoch { last_step: step, interval: step - last.last_step, ..last };
            }
            Some(last) if last.number == number => epoch = last,
            Some(last) if number < last.number => self.offset = 0,
            // The first epoch may begin with a check at step 0, and the others at step 1.
            Some(last) if step < last.last_step && step <= last.first_step.max(last.interval) => {
                let length = if step == 0 { last.last_step.saturating_add(last.interval) } else { last.last_step };
                self.offset = self.offset.saturating_add(length);
            }
            _ => {}
        }
        self.current = Some(epoch);
        step.saturating_add(self.offset)
    }
}
