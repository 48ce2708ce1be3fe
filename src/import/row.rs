//! The numbers of one of Rollscope's rows. This is the hot path: text is decoded only where needed.

use xxhash_rust::xxh3::xxh3_64;

use super::error::Reject;
use super::part::{Part, SteplessRow};
use super::row_prompts::PromptFields;
use crate::base::json::{self, scan};
use crate::run::{Length, NameId, Rollout, Split, TextRef, ValueKind, advantage, step_from, transcript};

const LONGEST_KEY_BYTES: usize = "components".len();

/// A field's value as it lies in the file.
type Raw<'a> = Option<&'a [u8]>;

/// A row's fields as they lie in the file. A null is as good as absent, except in `reward`.
#[derive(Default)]
pub struct Row<'a> {
    whole: &'a [u8],
    run: Raw<'a>,
    split: Raw<'a>,
    step: Raw<'a>,
    prompt_id: Raw<'a>,
    group: Raw<'a>,
    prompt: Raw<'a>,
    reference: Raw<'a>,
    tags: Raw<'a>,
    messages: Raw<'a>,
    completion: Raw<'a>,
    reward: Raw<'a>,
    components: Raw<'a>,
    metrics: Raw<'a>,
    advantage: Raw<'a>,
    tokens: Raw<'a>,
    characters: Raw<'a>,
    truncated: Raw<'a>,
    error: Raw<'a>,
    superseded: Raw<'a>,
    scalars: Raw<'a>,
}

impl<'a> Row<'a> {
    pub fn scan(bytes: &'a [u8]) -> Result<Self, Reject> {
        if !bytes.starts_with(b"{") {
            return Err("this is not a JSON object".to_string().into());
        }
        let mut row = Self { whole: bytes, ..Self::default() };
        scan::fields(bytes, |key, raw| {
            let key = key.trim_ascii();
            let mut buffer = [0; LONGEST_KEY_BYTES];
            let Some(lower) = buffer.get_mut(..key.len()) else { return };
            lower.copy_from_slice(key);
            lower.make_ascii_lowercase();
            let slot = match &*lower {
                b"reward" => {
                    row.reward = Some(raw);
                    return;
                }
                b"run" => &mut row.run,
                b"split" => &mut row.split,
                b"step" => &mut row.step,
                b"prompt_id" => &mut row.prompt_id,
                b"group" => &mut row.group,
                b"prompt" => &mut row.prompt,
                b"reference" => &mut row.reference,
                b"tags" => &mut row.tags,
                b"messages" => &mut row.messages,
                b"completion" => &mut row.completion,
                b"components" => &mut row.components,
                b"metrics" => &mut row.metrics,
                b"advantage" => &mut row.advantage,
                b"tokens" => &mut row.tokens,
                b"characters" => &mut row.characters,
                b"truncated" => &mut row.truncated,
                b"error" => &mut row.error,
                b"scalars" => &mut row.scalars,
                b"superseded" => &mut row.superseded,
                _ => return,
            };
            *slot = if json::is_null(raw) { None } else { Some(raw) };
        })?;
        Ok(row)
    }

    pub fn details(&self) -> Raw<'a> {
        self.run.filter(|raw| raw.starts_with(b"{"))
    }

    /// False for a line that only sets the run's details, or logs curves.
    pub fn is_rollout(&self) -> Result<bool, String> {
        let signs = [self.reward, self.components, self.messages, self.completion, self.prompt, self.prompt_id];
        let is_rollout = signs.iter().any(Option::is_some);
        if !is_rollout && self.details().is_none() && self.scalars.is_none() {
            return Err("this row has no prompt, reply or reward".into());
        }
        Ok(is_rollout)
    }

    pub fn add_to(&self, part: &mut Part, text: TextRef, line: u64) -> Result<(), Reject> {
        let step = number("step", self.step)?.map(step_from).transpose()?;
        let split = match self.split.map(json::text).filter(|name| !name.trim().is_empty()) {
            Some(name) => Split::named(&name).ok_or_else(|| format!("split {name:?} is neither train nor eval"))?,
            None => {
                part.rows_without_split += 1;
                part.default_split.unwrap_or(if step.is_some() { Split::Train } else { Split::Eval })
            }
        };
        let given_reward = number("reward", self.reward)?;
        let mut entries = Vec::new();
        let all_scored = named_numbers(self.components, ValueKind::Component, part, line, &mut entries)?;
        let reward = if self.reward.is_none() && all_scored && !entries.is_empty() {
            Some(entries.iter().map(|(_, number)| number).sum::<f64>()).filter(|sum| sum.is_finite())
        } else {
            // A sum that lacks a part would pass for a low score.
            given_reward
        };
        named_numbers(self.metrics, ValueKind::Metric, part, line, &mut entries)?;
        if let Ok(Some(logged)) = number(advantage::METRIC, self.advantage) {
            let id = part.run.values.intern(ValueKind::Metric, advantage::METRIC)?;
            entries.retain(|(name, _)| *name != id);
            entries.push((id, logged));
        }
        let rollout = Rollout {
            split,
            step: step.unwrap_or(0),
            prompt: part.intern_prompt(&self.prompt_fields(), text)?,
            // The low bit keeps a group's hash from being 0, which means no group.
            group: self.group.map_or(0, |raw| xxh3_64(json::text(raw).as_bytes()) as u32 | 1),
            reward,
            values: part.run.values.push(entries),
            length: self.length()?,
            truncated: flag(self.truncated),
            errored: self.error.is_some_and(says_error),
            superseded: flag(self.superseded).unwrap_or(false),
            text,
        };
        if step.is_none() {
            part.rows_without_step.push(SteplessRow { position: part.run.rollouts.len(), line });
        }
        Ok(part.run.push(rollout)?)
    }

    fn length(&self) -> Result<Length, Reject> {
        if let Ok(Some(tokens @ 0.0..1e15)) = number("tokens", self.tokens) {
            return Ok(Length::Tokens(tokens as f32));
        }
        Ok(match (self.messages, self.completion) {
            // Beside a reply, a field of this name may count something else.
            (None, None) => match number("characters", self.characters) {
                Ok(Some(characters @ 0.0..4e9)) => Length::Characters(characters as u32),
                _ => Length::Unknown,
            },
            (None, Some([b'"', inner @ .., b'"'])) => Length::Characters(json::char_count(inner) as u32),
            (Some(messages), _) if let Some(characters) = plain_reply_characters(messages) => {
                Length::Characters(characters)
            }
            _ => {
                let reply = transcript::reply_in_row(&json::parse(self.whole)?);
                let written = reply.iter().filter(|turn| turn.is_assistant()).flat_map(|turn| &turn.parts);
                Length::Characters(written.map(|part| part.text().chars().count() as u32).sum())
            }
        })
    }

    fn prompt_fields(&self) -> PromptFields<'a> {
        PromptFields {
            whole_row: self.whole,
            id: self.prompt_id,
            prompt: self.prompt,
            messages: self.messages,
            reference: self.reference,
            tags: self.tags,
        }
    }
}

/// The length of a reply that is one message of plain text, which needs no decoding. `None` for any other.
fn plain_reply_characters(messages: &[u8]) -> Option<u32> {
    let [b'[', message @ .., b']'] = messages else { return None };
    if scan::loose_end(message, 0) != Some(message.len()) {
        return None;
    }
    let (mut is_assistant, mut content, mut has_more) = (false, None, false);
    scan::fields(message, |name, raw| match (name, raw) {
        (b"role", role) => is_assistant = role == b"\"assistant\"",
        (b"content", [b'"', inner @ .., b'"']) => content = Some(inner),
        (b"id" | b"source" | b"model", _) => {}
        _ => has_more = true,
    })
    .ok()?;
    content.filter(|_| is_assistant && !has_more).map(|inner| json::char_count(inner) as u32)
}

/// A column of flags, or of messages that pandas filled up, has many ways to say that there was none.
fn says_error(raw: &[u8]) -> bool {
    !matches!(raw, b"[]" | b"{}") && !matches!(json::number(raw), Ok(None | Some(0.0)))
}

fn flag(raw: Raw) -> Option<bool> {
    let number = json::number(raw?).ok().flatten()?;
    Some(number != 0.0)
}

fn number(name: &str, raw: Raw) -> Result<Option<f64>, String> {
    raw.map_or(Ok(None), json::number).map_err(|cause| format!("its {name} {cause}"))
}

/// Adds an object's numbers to `entries`, and says whether every field had one.
fn named_numbers(
    raw: Raw,
    kind: ValueKind,
    part: &mut Part,
    line: u64,
    entries: &mut Vec<(NameId, f64)>,
) -> Result<bool, Reject> {
    let Some(raw) = raw else { return Ok(true) };
    let mut all_scored = true;
    let mut limit = Ok(());
    let scanned = scan::fields(raw, |name, raw| match json::number(raw) {
        Ok(Some(number)) => match part.run.values.intern(kind, &json::key(name)) {
            Ok(id) => entries.push((id, number)),
            Err(error) => limit = Err(error),
        },
        Ok(None) => all_scored = false,
        Err(_) => {
            all_scored = false;
            if kind == ValueKind::Component {
                part.notice(Some(line), format!("Component {:?} is not a number, and is left out.", json::key(name)));
            }
        }
    });
    limit?;
    if scanned.is_err() {
        part.notice(Some(line), "Components and metrics must be objects of numbers. Others are left out.");
    }
    Ok(all_scored)
}
