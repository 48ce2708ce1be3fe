//! What NeMo-RL prints: a banner for each step, and its results as bullets below.

use crate::import::formats::terminal::{At, Dialect, DialectEntry, Line, Printed, python};
use crate::run::Step;

pub const DIALECT: DialectEntry = DialectEntry { format: "NeMo-RL terminal log", new: || Box::new(Stdout::default()) };

/// Each bullet's words, and the name that its logger has for the number.
const TRAINING: [(&str, &str); 6] = [
    ("Loss", "train/loss"),
    ("Avg Reward", REWARD),
    ("Avg Total Reward", REWARD),
    ("Generation KL Error", "train/gen_kl_error"),
    ("Mean Generation Length", "train/mean_gen_tokens_per_sample"),
    ("Total step time", "timing/train/total_step_time"),
];
const VALIDATION: [(&str, &str); 2] =
    [("Accuracy", "validation/reward"), ("Average response length", "validation/avg_length")];
const REWARD: &str = "train/reward";

#[derive(Clone, Default)]
struct Stdout {
    /// The banner counts steps within an epoch.
    past_epochs: Step,
    epochs: Step,
    step: Option<Step>,
    /// The step of the check that is being printed.
    check: Option<Step>,
}

impl Dialect for Stdout {
    fn read(&mut self, line: &Line, printed: &mut Printed) {
        let text = line.text.trim();
        if let Some((epoch, epochs)) = banner(text, "Epoch ") {
            (self.past_epochs, self.epochs) = (epoch.saturating_sub(1), epochs);
        } else if let Some((step, steps)) = banner(text, "Step ") {
            self.step = Some(self.past_epochs.saturating_mul(steps).saturating_add(step));
            self.check = None;
            printed.total_steps = Some(steps).filter(|_| self.epochs <= 1);
        } else if let Some(bullet) = text.strip_prefix("• ") {
            self.read_bullet(bullet, printed);
        } else if let Some((_, rest)) = text.split_once("Starting validation at step ") {
            self.check = rest.trim_end_matches('.').parse().ok();
        } else if text.ends_with("Training Results:") {
            self.check = None;
        } else if text.starts_with("Max number of steps has been reached") {
            printed.has_ended = true;
        }
    }
}

impl Stdout {
    fn read_bullet(&self, bullet: &str, printed: &mut Printed) -> Option<()> {
        let (words, value) = bullet.split_once(": ")?;
        let known: &[_] = if self.check.is_some() { &VALIDATION } else { &TRAINING };
        let &(_, name) = known.iter().find(|(known, _)| *known == words)?;
        let value = python::number(value.split(' ').next()?.trim_end_matches('s'))?;
        let step = self.check.or(self.step)?;
        printed.add(if name == REWARD { At::Training(step) } else { At::Step(step) }, vec![(name.into(), value)]);
        Some(())
    }
}

/// `===== Step 3/20 =====`
fn banner(text: &str, word: &str) -> Option<(Step, Step)> {
    let (done, total) = text.strip_prefix("==")?.trim_matches(['=', ' ']).strip_prefix(word)?.split_once('/')?;
    Some((done.parse().ok()?, total.parse().ok()?))
}
