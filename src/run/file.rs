//! The run file as types, from which its JSON Schema is generated.
//!
//! The readers do not use them: they stream, and forgive what a schema should not promise. The tests
//! hold the two together. Each doc comment becomes a description in `docs/run.schema.json`.

mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Step;

/// A reinforcement fine-tuning run. Unknown fields are kept, shown and exported.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(title = "Rollscope run document")]
struct Document {
    #[schemars(extend("const" = "rollscope"))]
    format: String,
    /// A reader refuses a version that is newer than it knows.
    #[schemars(extend("const" = 1))]
    version: u32,
    run: Option<Details>,
    /// Prompts that rollouts name by `prompt_id`.
    prompts: Option<Vec<Prompt>>,
    rollouts: Option<Vec<Rollout>>,
    /// Curves that the trainer logged, by mode (`train`, `eval`, `eval/<set>` or any other) and then by name.
    scalars: Option<BTreeMap<String, BTreeMap<String, Vec<Point>>>>,
    checkpoints: Option<Vec<Checkpoint>>,
    /// Other models' answers to the validation questions.
    baselines: Option<Vec<Baseline>>,
    logs: Option<Vec<Log>>,
    imported: Option<Imported>,
    /// A reader's marks and notes, which the viewer's exports carry.
    review: Option<Vec<Mark>>,
}

/// On the rollout that it names or, without a `prompt_id`, on the run.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Mark {
    split: Option<String>,
    prompt_id: Option<Id>,
    step: Option<Step>,
    /// From 1, in file order among the rollouts of that prompt at that step.
    attempt: Option<u32>,
    /// `right` or `wrong`.
    mark: Option<String>,
    note: Option<String>,
    /// A hash of the rollout's reward, length and last turn. A mark is not shown on a rollout that has others.
    fingerprint: u32,
    /// Since 1970. Of two marks on one rollout, the later counts.
    updated_ms: Option<u64>,
}

/// One line of a rows file (`.jsonl`): a rollout, the run's details, or logged curves.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Row {
    /// Sets or updates the run's details, key by key.
    run: Option<Details>,
    /// Beside `run`: the writers start afresh here. Only at such a line can steps be redone from then on.
    launch: Option<bool>,
    /// On a line that is no rollout: the value of each of these curves at its `step` and `split`.
    scalars: Option<BTreeMap<String, Option<f64>>>,
    #[serde(flatten)]
    rollout: Rollout,
}

/// What a run says about itself.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Details {
    id: Option<Id>,
    name: Option<String>,
    model: Option<String>,
    /// `pending`, `active`, `complete`, `failed`, `stalled`, `cancelled`, `out_of_credits`, `billing_error`, or any other text.
    status: Option<String>,
    /// The steps planned.
    total_steps: Option<Step>,
    /// The top of the reward scale. Without it, 1, or else the highest reward seen.
    max_reward: Option<f64>,
    cost_per_hour: Option<f64>,
    /// An RFC 3339 time.
    updated_at: Option<String>,
    /// The trainer's settings, in any shape.
    config: Option<Map<String, Value>>,
}

/// Text or a whole number. `7` and `"7"` are the same.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Id {
    Text(String),
    Number(i64),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Prompt {
    id: Id,
    /// `train` or `eval`, where the two splits give one id to different prompts. Without it, the prompt serves both.
    split: Option<String>,
    messages: Option<Chat>,
    #[serde(flatten)]
    facts: PromptFacts,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct PromptFacts {
    /// The expected answer, in any shape.
    reference: Option<Value>,
    /// `validation_set` or `data_source` names the question's validation set.
    tags: Option<Map<String, Value>>,
    /// The sources that a good answer draws on.
    gold_sources: Option<Vec<Value>>,
}

/// One attempt at one prompt. It needs a prompt, a reply or a reward.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Rollout {
    id: Option<Id>,
    /// `train` (the default) or `eval`. `val`, `valid`, `validation` and `test` mean `eval`, in any letter case.
    split: Option<String>,
    step: Option<Step>,
    /// Without it, a prompt's identity is its text and reference together.
    prompt_id: Option<Id>,
    /// Parts the rollouts of one prompt at one step into several groups.
    group: Option<Id>,
    /// The prompt, inline.
    prompt: Option<Chat>,
    #[serde(flatten)]
    facts: PromptFacts,
    /// The reply. It may begin with the prompt's messages.
    messages: Option<Chat>,
    /// The reply, in place of `messages`.
    completion: Option<Chat>,
    /// Null means unscored, never zero. Without this field, the total is the sum of `components`.
    reward: Option<f64>,
    /// The parts of the reward.
    components: Option<BTreeMap<String, Option<f64>>>,
    /// Counters and timings, which are no part of the reward.
    metrics: Option<Map<String, Value>>,
    /// The trainer's own. Without it, Rollscope takes the reward less the mean of its group.
    advantage: Option<f64>,
    /// The reply's length in tokens.
    #[schemars(range(min = 0))]
    tokens: Option<f64>,
    /// The reply's length in characters, for a rollout with neither `tokens` nor a reply.
    characters: Option<u32>,
    /// The reply was cut off at a length limit.
    truncated: Option<bool>,
    /// Anything but null, false, 0 or an empty value marks the rollout as failed.
    error: Option<Value>,
    /// A restart redid this step: the rollout can be viewed, and does not count.
    superseded: Option<bool>,
    retrieved_sources: Option<Vec<Value>>,
    cited_sources: Option<Vec<Value>>,
    logs: Option<Vec<Log>>,
}

/// Plain text, or OpenAI-style chat messages.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Chat {
    Text(String),
    Messages(Vec<Message>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Message {
    /// `system`, `developer`, `user`, `assistant` or `tool`.
    role: String,
    /// Text, or a list of typed parts such as `{"type": "text", "text": "…"}`.
    content: Option<Value>,
    reasoning_content: Option<String>,
    /// Each as `{"id": "…", "function": {"name": "…", "arguments": "…"}}`.
    tool_calls: Option<Vec<Map<String, Value>>>,
    /// In a tool's message, the call that it answers.
    tool_call_id: Option<String>,
}

/// When a step repeats, the last value counts.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Point {
    step: Step,
    /// Null leaves a gap.
    value: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Checkpoint {
    step: Step,
    id: Option<Id>,
    /// Since the run began.
    elapsed_seconds: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Baseline {
    name: Option<String>,
    /// Their split defaults to `eval`, and their step to 0.
    rollouts: Option<Vec<Rollout>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Log {
    time: Option<String>,
    /// `INFO` by default. `ERROR`, `CRITICAL` and `FATAL` are errors.
    level: Option<String>,
    message: Option<String>,
    traceback: Option<String>,
}

/// What an export remembers of the import behind it. With it, `superseded` alone says what a restart redid.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Imported {
    /// The first redone step of each restart.
    restarts: Option<Vec<Step>>,
    /// How many records could not be read.
    skipped: Option<u32>,
    /// How many files were cut off, or could not be read.
    damaged_files: Option<u32>,
    notices: Option<Vec<Notice>>,
}

/// Something that was skipped or guessed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Notice {
    file: String,
    line: Option<u64>,
    message: String,
}

/// The schema of the document, with that of a row at `#/$defs/Row`.
fn schema() -> Value {
    let mut generator = schemars::SchemaGenerator::default();
    generator.subschema_for::<Row>();
    generator.into_root_schema_for::<Document>().to_value()
}
