//! What training rewards, in words.

use crate::analysis::leads::{Advantaged, Trait};
use crate::base::figures::{counted, percent, signed};
use crate::run::excerpt;

const MAX_NAME_CHARS: usize = 80;

pub fn name(what: &Trait) -> String {
    let short = |text| excerpt(text, MAX_NAME_CHARS);
    match what {
        Trait::Phrase(phrase) => format!("Saying “{}”", short(phrase)),
        Trait::Tool(tool) => format!("Calling “{}”", short(tool)),
        Trait::Longer => "Being longer than the other attempts".into(),
        Trait::Shorter => "Being shorter than the other attempts".into(),
        Trait::HigherComponent(component) => format!("Scoring higher on “{}”", short(component)),
        Trait::LowerComponent(component) => format!("Scoring lower on “{}”", short(component)),
    }
}

pub fn sentence(found: &Advantaged) -> String {
    let since = found.began_step.map_or("From the start".into(), |step| format!("From step {step} on"));
    let usage = found.usage.map(|[early, late]| {
        format!(" It is in {} of early answers and {} of late ones.", percent(early.share()), percent(late.share()))
    });
    format!(
        "{since}, {} with it have a mean advantage of {}, over {}.{}",
        counted(found.answers, "training answer"),
        signed(found.mean_advantage),
        counted(found.prompts, "prompt"),
        usage.unwrap_or_default()
    )
}
