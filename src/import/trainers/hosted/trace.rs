//! What a model and its tools said, from an answer's trace. The answer's own output has only the final
//! text and some of the calls, and none of their results.

use serde_json::{Value, json};

use crate::base::json;

pub fn messages(trace: &Value, outputs: &Value) -> Vec<Value> {
    let mut messages = Vec::new();
    // The id and tool of each call that has no result yet.
    let mut open: Vec<(String, &str)> = Vec::new();
    for span in json::list(&trace["spans"]) {
        let data = &span["span_data"];
        match data["type"].as_str().unwrap_or_default().to_ascii_lowercase().as_str() {
            "generation" => {
                for said in json::list(&data["output"]) {
                    match said["recipient"].as_str().filter(|recipient| !["all", "user", ""].contains(recipient)) {
                        Some(recipient) => open.push(call(tool_name(recipient), &said["content"], &mut messages)),
                        None => messages.push(json!({"role": "assistant", "content": said["content"]})),
                    }
                }
            }
            "function" => {
                let name = tool_name(data["name"].as_str().unwrap_or("tool"));
                let (id, _) = match open.iter().position(|(_, called)| *called == name) {
                    Some(position) => open.remove(position),
                    None => call(name, &data["input"], &mut messages),
                };
                let result = json::field(data, "output").unwrap_or(&span["error"]);
                messages
                    .push(json!({"role": "tool", "tool_call_id": id, "name": name, "content": json::to_text(result)}));
            }
            _ => {}
        }
    }
    if messages.is_empty() {
        return json::list(outputs).iter().cloned().map(without_prefixes).collect();
    }
    let is_final = |last: &Value| last["role"] == "assistant" && !last["content"].is_null();
    if !messages.last().is_some_and(is_final) {
        let text = json::list(outputs).last().and_then(|output| json::plain_text(output, "content"));
        messages.extend(text.map(|text| json!({"role": "assistant", "content": text})));
    }
    messages
}

fn tool_name(name: &str) -> &str {
    name.strip_prefix("functions.").unwrap_or(name)
}

fn call<'a>(name: &'a str, arguments: &Value, messages: &mut Vec<Value>) -> (String, &'a str) {
    let id = format!("call_{}", messages.len() + 1);
    let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
    messages.push(json!({"role": "assistant", "tool_calls": [call]}));
    (id, name)
}

fn without_prefixes(mut message: Value) -> Value {
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::String(name)) = call.pointer_mut("/function/name") {
            *name = tool_name(name).into();
        }
    }
    message
}
