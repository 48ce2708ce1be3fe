//! The fields of W&B's `wandb_internal.proto` that are read.

use prost::Message;
use serde_json::Value;

use crate::base::json;

#[derive(Message)]
pub struct Record {
    #[prost(message, optional, tag = "2")]
    pub history: Option<History>,
    #[prost(message, optional, tag = "4")]
    pub output: Option<Output>,
    #[prost(message, optional, tag = "5")]
    pub config: Option<Config>,
    #[prost(message, optional, tag = "12")]
    pub metric: Option<Metric>,
    #[prost(message, optional, tag = "13")]
    pub raw_output: Option<Output>,
    #[prost(message, optional, tag = "17")]
    pub run: Option<Run>,
    #[prost(message, optional, tag = "18")]
    pub exit: Option<Exit>,
}

#[derive(Message)]
pub struct History {
    #[prost(message, repeated, tag = "1")]
    pub items: Vec<Item>,
    #[prost(message, optional, tag = "2")]
    pub step: Option<HistoryStep>,
}

#[derive(Message)]
pub struct HistoryStep {
    #[prost(int64, tag = "1")]
    pub number: i64,
}

/// Of a history or of a configuration.
#[derive(Message)]
pub struct Item {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, repeated, tag = "2")]
    nested_key: Vec<String>,
    #[prost(sint64, optional, tag = "5")]
    integer: Option<i64>,
    #[prost(double, optional, tag = "6")]
    double: Option<f64>,
    #[prost(string, tag = "16")]
    value_json: String,
}

impl Item {
    pub fn keys(&self) -> &[String] {
        if self.nested_key.is_empty() { std::slice::from_ref(&self.key) } else { &self.nested_key }
    }

    /// It may be a bare `NaN`, or one in quotes.
    pub fn number(&self) -> Option<f64> {
        let not_finite = || self.value_json.trim_matches('"').parse().ok().filter(|number: &f64| !number.is_finite());
        self.double.or(self.integer.map(|integer| integer as f64)).or(self.value_json.parse().ok()).or_else(not_finite)
    }

    pub fn value(&self) -> Value {
        json::parse(self.value_json.as_bytes()).unwrap_or_default()
    }
}

#[derive(Message)]
pub struct Output {
    /// 0 for standard error.
    #[prost(int32, tag = "1")]
    pub stream: i32,
    /// Whatever one call wrote, which need not be a line.
    #[prost(bytes = "vec", tag = "3")]
    pub text: Vec<u8>,
}

#[derive(Message)]
pub struct Config {
    #[prost(message, repeated, tag = "1")]
    pub updates: Vec<Item>,
}

#[derive(Message)]
pub struct Metric {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub glob: String,
    #[prost(string, tag = "4")]
    pub x_axis: String,
}

#[derive(Message)]
pub struct Run {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "3")]
    pub project: String,
    #[prost(message, optional, tag = "4")]
    pub config: Option<Config>,
    #[prost(string, tag = "6")]
    pub group: String,
    #[prost(string, tag = "8")]
    pub name: String,
}

#[derive(Message)]
pub struct Exit {
    #[prost(int32, tag = "1")]
    pub code: i32,
    /// Another process may go on with the run.
    #[prost(bool, tag = "3")]
    pub is_not_complete: bool,
}
